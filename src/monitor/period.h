/* The totals of all processes over a period, in bounded space. */
#pragma once

#include "analysis/period_summary.h"
#include "monitor/monitor.h"

/* Starts as all zeros. */
struct period {
    struct totals totals;
    struct interval sum; /* for its times and its pauses */
    uint64_t unread_ns;  /* since words were last read, idle periods left out */
    bool has_process_ended;
};

void period_add(struct period *period, const struct monitor *monitor,
                const struct interval *interval);

/* Leaves the period empty for the next. The caller frees the result's summary. */
struct period_summary period_end(struct period *period, const struct monitor *monitor);
