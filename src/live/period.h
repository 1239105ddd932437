/* The totals of all processes over a stretch of time, in bounded space. */
#pragma once

#include "live/monitor.h"
#include "output/reading.h"

/* Starts as all zeros. */
struct period {
    struct totals totals;
    struct interval sum; /* for its times and its pauses */
};

void period_add(struct period *period, const struct interval *interval);

/* Leaves the period empty for the next. The caller frees the reading's summary. */
struct reading period_end(struct period *period, const struct monitor *monitor);
