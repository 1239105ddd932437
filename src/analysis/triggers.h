/* Under which functions the collector ran, and why. */
#pragma once

#include "analysis/groups.h"

/* By function, with totals of METRIC_TRIGGERED_GC_NS, METRIC_MINOR_COLLECTIONS and
 * METRIC_MAJOR_SLICES for one reason alone. */
void triggers_by_function(struct groups *out, const struct analysis *analysis,
                          enum gc_reason reason);

/* The same three, over everything in focus. */
struct cost triggers_total(const struct analysis *analysis, enum gc_reason reason);
