/* A node dominates another if every path from a root to that one passes through it: it retains it.
 */
#pragma once

#include "heap/graph.h"
#include "heap/progress.h"

/* The nearest dominator of each node, which is always a lower one; for PAGES_FREE. It is 0 for the
 * roots, and for what several roots share. Takes time O(edges log nodes). */
uint32_t *dominators_find(const struct heap_graph *graph, const struct progress *progress);
