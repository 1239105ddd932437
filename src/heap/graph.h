/* The reachable heap as a graph, at 8 bytes a block.
 *
 * Nodes are numbered as a depth-first walk first meets them. Node 0 stands above all, and its
 * children are the roots. Most blocks are pointed to once, so each node keeps the one that led to
 * it, and only the other pointers are listed as edges. */
#pragma once

#include "heap/pages.h"
#include "profile/heap_rows.h"

#include <stdbool.h>

enum { GRAPH_MAX_NODES = 1 << 30 };

/* Any part may be NULL or 0. The strings belong to the graph. */
struct heap_place {
    const char *function, *file;
    uint32_t line;
};

/* Blocks that look alike to the user. */
struct heap_class {
    enum held_kind kind;
    struct heap_place place; /* as in struct held */
};

/* Blocks of one class and size. Shape 0 is that of node 0 and the roots, and has no size. */
struct heap_shape {
    uint32_t class;
    struct retained own;
};

struct heap_node {
    uint32_t parent;
    uint32_t shape : 31;
    uint32_t is_last_field : 1; /* of its parent */
};

struct heap_edge {
    uint32_t from, to;
};

struct heap_root {
    enum holder_kind kind;
    const char *module;
    struct heap_place place;
    uint64_t identity; /* see struct holder */
    bool is_passing;   /* it comes and goes as threads run */
    uint32_t node;
};

/* A stretch of the timed walk, and a node that it was at. */
struct heap_lap {
    uint32_t node, ns;
};

struct heap_graph {
    struct heap_node *nodes;
    struct heap_edge *edges;
    size_t node_count, node_capacity, edge_count, edge_capacity;

    /* With `keeps_fields`, the field that holds each of those pointers. */
    bool keeps_fields;
    uint32_t *node_fields, *edge_fields;

    /* stb_ds arrays. */
    struct heap_class *classes;
    struct heap_shape *shapes;
    struct heap_root *roots; /* by rising node */
    struct heap_lap *laps;

    struct heap_string {
        char *key;
    } * strings;
};

/* Starts with node 0, shape 0 and class 0. */
void graph_init(struct heap_graph *out, bool keeps_fields);
void graph_free(struct heap_graph *graph);

/* Keeps the classes, shapes and strings. */
void graph_forget_nodes(struct heap_graph *graph);

/* The graph's own copy, the same for equal texts. NULL gives NULL. */
const char *graph_string(struct heap_graph *graph, const char *text);

uint32_t graph_add_class(struct heap_graph *graph, struct heap_class class);
uint32_t graph_add_shape(struct heap_graph *graph, struct heap_shape shape);

/* Fills in its node, and returns that. */
uint32_t graph_add_root(struct heap_graph *graph, struct heap_root root);

void graph_grow_nodes(struct heap_graph *graph);
void graph_grow_edges(struct heap_graph *graph);

static inline uint32_t graph_add_node(struct heap_graph *graph, struct heap_node node,
                                      uint32_t field)
{
    if (graph->node_count == graph->node_capacity)
        graph_grow_nodes(graph);
    if (graph->keeps_fields)
        graph->node_fields[graph->node_count] = field;
    graph->nodes[graph->node_count] = node;
    return (uint32_t)graph->node_count++;
}

static inline void graph_add_edge(struct heap_graph *graph, struct heap_edge edge, uint32_t field)
{
    if (graph->edge_count == graph->edge_capacity)
        graph_grow_edges(graph);
    if (graph->keeps_fields)
        graph->edge_fields[graph->edge_count] = field;
    graph->edges[graph->edge_count++] = edge;
}

static inline const struct heap_shape *graph_shape(const struct heap_graph *graph, size_t node)
{
    return &graph->shapes[graph->nodes[node].shape];
}
