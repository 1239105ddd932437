/* "Would save": the GC time that would go if some lines did. See docs/blame.md.
 * Shares add up, but savings need not: one line sets how often the heap is marked, and another how
 * long that takes. */
#pragma once

#include "analysis/analysis.h"

/* As a share of all GC time, for the cost of any set of stacks. NAN if there is no blame. */
double saving_share(const struct analysis *analysis, const struct cost *cost);

/* The shares of live words and of marking time that its blocks have, over the selection. */
double saving_share_of_heap(const struct analysis *analysis, const struct cost *cost);
double saving_share_of_marking(const struct analysis *analysis, const struct cost *cost);
