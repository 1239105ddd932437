/* Stacks merged by function into a tree, outermost callers first. */
#pragma once

#include "analysis/analysis.h"

struct call_node {
    uint64_t frame; /* one of the function's frames */
    size_t depth;   /* 0 for a root */
    struct cost self;
    struct cost total; /* includes the callees that were too small to get a node */
};

/* An stb_ds array in which each node is followed by its callees, the largest by `metric` first.
 * It leaves out nodes with less than `min_share` of the tree's total, or with none of it.
 * A function that calls itself is one node. With a focus, the roots are where stacks enter it. */
struct call_node *call_tree_compute(const struct analysis *analysis, enum metric metric,
                                    double min_share);
