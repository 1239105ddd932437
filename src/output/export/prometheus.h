/* Counters and gauges in Prometheus's text format. docs/monitoring.md lists them. No label grows
 * with the program: all its processes and domains are added up. */
#pragma once

#include "analysis/memory.h"
#include "analysis/summary.h"

#include <stdio.h>

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

enum { METRICS_PAUSE_BUCKETS = 20 };

/* Starts as all zeros. */
struct metrics {
    struct totals totals; /* for the caller to add to */
    uint64_t pauses_by_length[METRICS_PAUSE_BUCKETS];
    uint64_t pauses_by_reason[REASON_COUNT];
    uint64_t pause_wall_ns;
    uint64_t earlier_gaps; /* than those of the profile */

    /* Levels, for the caller to set before writing. */
    uint64_t processes;
    struct memory_account memory;
};

void metrics_add_pauses(struct metrics *metrics, const struct interval *interval);

/* `process` gives the name and the GC parameters. If it is NULL, nothing has been measured, and no
 * figure of the program is written. */
void metrics_write(FILE *out, const struct metrics *metrics, const struct profile *profile,
                   const struct process *process);
