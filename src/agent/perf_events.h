/* Counters from perf_event_open. A thread can only read its own through a descriptor, which the
 * program may close or reuse. So these are few, have high numbers, and are checked at each use. */
#pragma once

#include "wire/cpu.h"

/* Zeros when closed. */
struct counter {
    _Atomic int descriptor;
    uint64_t id;
};

/* Of the calling thread. Sets errno on failure. */
bool counter_open(struct counter *counter, struct perf_event_attr attributes);

/* These are async-signal-safe, and leave a descriptor alone that is no longer the counter's. */
bool counter_read(const struct counter *counter, struct event_reading *out);
void counter_close(struct counter *counter);

/* Gives the recorder counters of the whole process, which outlast it, and keeps none. */
void counters_share_totals(void);
