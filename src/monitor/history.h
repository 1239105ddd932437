/* The latest intervals, kept whole so that they can be analysed. */
#pragma once

#include "analysis/analysis.h"
#include "monitor/monitor.h"

/* Starts as all zeros. */
struct history {
    struct interval *intervals; /* stb_ds array, oldest first */
    size_t size_bytes;
};

/* Keeps the interval, and zeroes the original. */
void history_take(struct history *history, struct interval *interval);

/* From the start of the oldest interval to the end of the newest. */
uint64_t history_span_ns(const struct history *history);

/* Drops the intervals that ended more than `age_ns` before the newest, and then the oldest until
 * the rest fit `size_bytes`. The newest always stays. */
void history_trim(struct history *history, uint64_t age_ns, size_t size_bytes);

/* `folding` has only patterns, or is NULL. Live words are those of the monitor's censuses. The
 * result holds no interval, so it stays valid when the history changes. */
void history_analyse(struct analysis *out, struct history *history, const struct monitor *monitor,
                     const struct selection *folding);

/* Leaves it empty, and ready for more. */
void history_free(struct history *history);
