/* Counters from perf_event_open. A thread can only read its own through a descriptor, which the
 * program may close or reuse. So these are few, have high numbers, and are checked at each use. */
#pragma once

#include "wire/cpu.h"

/* Zeros when closed. */
struct perf_counter {
    _Atomic int descriptor;
    uint64_t id;
};

/* Of the calling thread. Sets host_error on failure. */
bool perf_counter_open(struct perf_counter *counter, struct perf_event_attr attributes);

/* These are async-signal-safe, and leave a descriptor alone that is no longer the counter's. */
bool perf_counter_read(const struct perf_counter *counter, struct event_value *out);
void perf_counter_close(struct perf_counter *counter);

/* Gives the recorder counters of the whole process, which outlast it, and keeps none. */
void perf_counters_share_totals(void);
