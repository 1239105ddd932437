/* What every live view needs besides the intervals: which processes run now, and their levels. */
#pragma once

#include "profile/profile.h"

struct monitor {
    /* Set by whoever runs the recorder. `flush` ends the interval of every running process, and
     * passes each to monitor_take before it returns. */
    struct profile *profile;
    void (*flush)(void *context);
    void *context;

    /* As of the last refresh. */
    uint64_t refreshed_ns; /* on the monotonic clock */
    uint64_t processes;
    uint64_t heap_words; /* of them all; 0 if unknown */

    /* stb_ds array: an interval with nothing but the last census, for each that has had one. */
    struct interval *censuses;

    struct interval *former_censuses; /* private, like the next */
    bool is_refreshing;
};

void monitor_refresh(struct monitor *monitor);

/* Notes the levels, and moves any census out of `interval`. */
void monitor_take(struct monitor *monitor, struct interval *interval);

/* The first process to be profiled, which speaks for all; NULL if there has been none. */
const struct process *monitor_main_process(const struct monitor *monitor);

void monitor_free(struct monitor *monitor);
