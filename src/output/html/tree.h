/* The page's "nodes": stacks merged by function, as in analysis/call_tree.h but for every metric at
 * once. Node 0 is the root, and a parent comes before its children. */
#pragma once

#include "analysis/analysis.h"
#include "output/html/page.h"

struct html_tree {
    struct html_page *page;
    const struct analysis *analysis;
    json_t *table;
    uint32_t *names; /* stb_ds array, by node */
    struct {
        uint64_t key; /* parent and name */
        uint32_t value;
    } * nodes;
    uint32_t *node_of_stack;
    uint32_t *name_of_frame;
    bool *is_library; /* per frame */
    bool *is_rare;    /* per stack; NULL if there are few enough to keep all */
};

void html_tree_init(struct html_tree *tree, struct html_page *page,
                    const struct analysis *analysis);
void html_tree_free(struct html_tree *tree);

/* Adds the node if need be. A rare stack keeps its common callers and its innermost function. */
uint32_t html_tree_node(struct html_tree *tree, uint64_t stack);
