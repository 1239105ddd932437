/* The paths of analysis/paths.h, for the flame graph. Node 0 is the root, and a parent comes before
 * its children. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/paths.h"

struct page_tree {
    struct paths paths;
    struct path_finder finder;
    size_t node_count;
};

/* Replies with the nodes of every stack that a part of `whole` can have a cost on. */
void page_tree_make(struct page_tree *tree, const struct analysis *whole);

/* What each node has on its own. */
void page_tree_reply_costs(struct page_tree *tree, const struct analysis *analysis,
                           enum metric metric);
