/* From a graph to the rows of a profile. */
#pragma once

#include "heap/graph.h"
#include "heap/progress.h"
#include "profile/profile.h"

/* Adds the largest holders and what they hold to `interval`, whose one snapshot gets the totals. */
void holders_rank(const struct heap_graph *graph, struct profile *profile,
                  struct interval *interval, const struct progress *progress);
