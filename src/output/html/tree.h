/* The page's "nodes": the paths of analysis/paths.h.
 * Node 0 is the root, and a parent comes before its children. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/paths.h"
#include "output/html/page.h"

struct html_tree {
    struct html_page *page;
    json_t *table;
    struct paths paths; /* each is the node of the same number */
    struct path_finder finder;
    size_t node_count;
    const bool *is_library; /* per frame; borrowed */
    bool *is_rare;          /* per stack; NULL if there are few enough to keep all */
};

void html_tree_init(struct html_tree *tree, struct html_page *page, const struct analysis *analysis,
                    const bool *is_library);
void html_tree_free(struct html_tree *tree);

/* Adds the node if need be. A rare stack keeps its common callers and its innermost function. */
uint32_t html_tree_node(struct html_tree *tree, uint64_t stack);
