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

/* All zeros give the tree above. */
struct tree_shape {
    bool joins_ladders; /* see struct paths */
    /* Each node is followed by its callers instead, and only roots have a `self`. A root is where a
     * stack enters the focus, or else its innermost function. */
    bool is_inverted;
    bool folds_libraries; /* when inverted: has only the user's functions, besides the focus */
};

struct call_node *call_tree_compute_shaped(const struct analysis *analysis, enum metric metric,
                                           double min_share, struct tree_shape shape);
