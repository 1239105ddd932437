/* The event counts of one process: its totals, from counters that the recorder holds, and the
 * collector's part of them, which its agent adds up by phase. */
#pragma once

#include "profile/interval.h"
#include "wire/cpu.h"

struct event_reader {
    struct held_counter {
        uint32_t event;
        int descriptor;
    } * counters;                             /* stb_ds array */
    uint64_t at_start[MAX_EVENTS];            /* before there were counters */
    struct event_count delivered[MAX_EVENTS]; /* so far */
    bool has_run[MAX_EVENTS];
};

/* Call while the agent waits for its plan. Loading the program came before any counter, but the
 * kernel has counted the page faults of that. */
void event_reader_note_start(struct event_reader *reader, const struct cpu_settings *settings,
                             pid_t pid);

/* Keeps a copy of the descriptor, if it is a counter. */
void event_reader_hold(struct event_reader *reader, uint32_t event, int descriptor);

/* Adds a row for what `event` has counted since the last call, unless it was never counted.
 * `by_phase` is summed over the domains, and must have been read before this call. */
void event_reader_collect(struct event_reader *reader, uint32_t event, uint64_t name,
                          const struct event_value by_phase[PHASE_COUNT], struct interval *out);

void event_reader_free(struct event_reader *reader);

/* The count had the counter run all the time that it was enabled. */
uint64_t event_value_scaled(struct event_value reading);

static inline void event_value_add(struct event_value *sum, struct event_value more)
{
    sum->count += more.count;
    sum->enabled_ns += more.enabled_ns;
    sum->running_ns += more.running_ns;
}
