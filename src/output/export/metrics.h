/* The metrics that exports carry, and what each format calls them. */
#pragma once

#include "analysis/analysis.h"

struct export_metric {
    const char *pprof_type;
    const char *pprof_unit;
    int64_t pprof_factor; /* pprof knows bytes, but not words */
    const char *callgrind_event;
    const char *description;
};

struct export_metric export_metric_of(const struct profile *profile, enum metric metric);

/* Fills `out` with those that were measured, the most telling first, and returns how many. */
size_t export_metrics_measured(enum metric out[METRIC_COUNT], const struct analysis *analysis);
