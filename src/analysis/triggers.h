/* Under which functions the collector ran, and why. Each cost here has METRIC_TRIGGERED_GC_NS,
 * METRIC_MINOR_COLLECTIONS and METRIC_MAJOR_SLICES, for one reason. */
#pragma once

#include "analysis/groups.h"

struct trigger_reasons {
    struct groups functions[REASON_COUNT]; /* sorted by name */
};

void triggers_by_function(struct trigger_reasons *out, const struct analysis *analysis);
void triggers_free(struct trigger_reasons *reasons);

/* Callees included. */
struct cost triggers_under(const struct trigger_reasons *reasons, const char *function,
                           enum gc_reason reason);

/* Over everything in focus, with a stack or not. */
struct cost triggers_total(const struct analysis *analysis, enum gc_reason reason);
