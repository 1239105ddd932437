#include "heap/graph.h"

#include "base/containers.h"

void graph_init(struct heap_graph *out, bool keeps_fields)
{
    *out = (struct heap_graph){.keeps_fields = keeps_fields};
    sh_new_arena(out->strings);
    graph_add_class(out, (struct heap_class){0});
    graph_add_shape(out, (struct heap_shape){0});
    graph_forget_nodes(out);
}

void graph_free(struct heap_graph *graph)
{
    PAGES_FREE(graph->nodes, graph->node_capacity);
    PAGES_FREE(graph->node_fields, graph->node_capacity);
    PAGES_FREE(graph->edges, graph->edge_capacity);
    PAGES_FREE(graph->edge_fields, graph->edge_capacity);
    arrfree(graph->classes);
    arrfree(graph->shapes);
    arrfree(graph->roots);
    arrfree(graph->laps);
    shfree(graph->strings);
    *graph = (struct heap_graph){0};
}

void graph_forget_nodes(struct heap_graph *graph)
{
    graph->node_count = graph->edge_count = 0;
    arrfree(graph->roots);
    arrfree(graph->laps);
    graph_add_node(graph, (struct heap_node){0}, 0);
}

const char *graph_string(struct heap_graph *graph, const char *text)
{
    if (!text)
        return NULL;
    if (shgeti(graph->strings, text) < 0)
        shputs(graph->strings, (struct heap_string){(char *)text});
    return shgets(graph->strings, text).key;
}

uint32_t graph_add_class(struct heap_graph *graph, struct heap_class class)
{
    arrput(graph->classes, class);
    return (uint32_t)arrlenu(graph->classes) - 1;
}

uint32_t graph_add_shape(struct heap_graph *graph, struct heap_shape shape)
{
    arrput(graph->shapes, shape);
    return (uint32_t)arrlenu(graph->shapes) - 1;
}

uint32_t graph_add_root(struct heap_graph *graph, struct heap_root root)
{
    root.node = graph_add_node(graph, (struct heap_node){0}, (uint32_t)arrlenu(graph->roots));
    arrput(graph->roots, root);
    return root.node;
}

void graph_grow_nodes(struct heap_graph *graph)
{
    size_t capacity = graph->node_capacity;
    if (graph->keeps_fields)
        PAGES_GROW(graph->node_fields, capacity);
    PAGES_GROW(graph->nodes, graph->node_capacity);
}

void graph_grow_edges(struct heap_graph *graph)
{
    size_t capacity = graph->edge_capacity;
    if (graph->keeps_fields)
        PAGES_GROW(graph->edge_fields, capacity);
    PAGES_GROW(graph->edges, graph->edge_capacity);
}
