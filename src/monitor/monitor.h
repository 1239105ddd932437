/* What every live view needs besides the intervals: which processes run now, and their levels. */
#pragma once

#include "analysis/memory.h"
#include "analysis/summary.h"

/* Changes to a process's GC time. */
struct time_shift {
    int64_t stopped_ns;
    int64_t phase_cpu_ns[PHASE_COUNT];
};

struct monitor {
    /* Set by whoever runs the recorder. `flush` ends the interval of every running process, and
     * passes each to monitor_take before it returns. */
    struct profile *profile;
    void (*flush)(void *context);
    void *context;

    /* As of the last refresh. */
    uint64_t refreshed_ns; /* on the monotonic clock */
    uint64_t processes;
    uint64_t heap_words;          /* of them all; 0 if unknown */
    struct memory_account memory; /* likewise */
    struct open_pauses open;

    /* stb_ds array: an interval with nothing but the last census, for each that has had one. */
    struct interval *censuses;

    bool is_refreshing; /* else an interval that is taken is the last of its process */

    /* Private. */
    struct interval *former_censuses;
    struct time_shift *ahead; /* stb_ds array, by process: shown, less what its intervals held */
    struct time_shift latest; /* for the interval last taken */
};

void monitor_refresh(struct monitor *monitor);

/* Notes the levels, and moves any census out of `interval`. */
void monitor_take(struct monitor *monitor, struct interval *interval);

/* As totals_add_interval, for the interval last taken. A live view cannot amend what it has shown,
 * so a pause counts as far as it has got, and that part does not count again when it ends. */
void monitor_add_totals(const struct monitor *monitor, struct totals *totals,
                        const struct interval *interval);

/* The first process to be profiled, which speaks for all; NULL if there has been none. */
const struct process *monitor_main_process(const struct monitor *monitor);

void monitor_free(struct monitor *monitor);
