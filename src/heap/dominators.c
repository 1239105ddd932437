/* Semi-NCA: Georgiadis, Tarjan and Werneck, "Finding dominators in practice", 2006. */
#include "heap/dominators.h"

#include "base/macros.h"

/* A node of the forest that has been linked so far. */
struct link {
    uint32_t ancestor;
    uint32_t lowest; /* semidominator, from this node up to but not including that ancestor */
};

/* Among `node` and its ancestors above `current`. Halves the path on the way. */
static uint32_t lowest_semidominator(struct link *links, uint32_t node, uint32_t current)
{
    uint32_t lowest = node;
    while (node > current) {
        struct link *link = &links[node];
        if (link->ancestor > current) {
            link->lowest = MIN(link->lowest, links[link->ancestor].lowest);
            link->ancestor = links[link->ancestor].ancestor;
        }
        lowest = MIN(lowest, link->lowest);
        node = link->ancestor;
    }
    return lowest;
}

/* Until a node's turn comes, its entry in `out` heads the list of the edges to it. */
static void find_semidominators(const struct heap_graph *graph, uint32_t *out, struct link *links,
                                const struct progress *progress)
{
    uint32_t *next = PAGES_NEW(uint32_t, graph->edge_count);
    for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
        next[edge] = out[graph->edges[edge].to];
        out[graph->edges[edge].to] = edge + 1;
        progress_count(progress, STAGE_RANKING, edge, graph->node_count);
    }
    for (uint32_t node = (uint32_t)graph->node_count - 1; node > 0; node--) {
        uint32_t parent = graph->nodes[node].parent, lowest = parent;
        for (uint32_t edge = out[node]; edge; edge = next[edge - 1]) {
            uint32_t candidate = lowest_semidominator(links, graph->edges[edge - 1].from, node);
            lowest = MIN(lowest, candidate);
        }
        out[node] = lowest;
        links[node] = (struct link){parent, lowest};
        progress_count(progress, STAGE_RANKING, node, graph->node_count);
    }
    PAGES_FREE(next, graph->edge_count);
}

/* Climbing one dominator at a time is quadratic on a list whose elements an array holds too. These
 * are Myers's jump pointers, which make it logarithmic. */
struct jump {
    uint32_t target, depth;
};

static struct jump jump_below(const struct jump *jumps, uint32_t dominator)
{
    struct jump first = jumps[dominator], second = jumps[first.target];
    bool are_alike = first.depth - second.depth == second.depth - jumps[second.target].depth;
    return (struct jump){are_alike ? second.target : dominator, first.depth + 1};
}

uint32_t *dominators_find(const struct heap_graph *graph, const struct progress *progress)
{
    uint32_t *dominators = PAGES_NEW(uint32_t, graph->node_count);
    void *scratch = PAGES_NEW(struct link, graph->node_count);
    find_semidominators(graph, dominators, scratch, progress);

    struct jump *jumps = scratch;
    jumps[0] = (struct jump){0};
    for (uint32_t node = 1; node < graph->node_count; node++) {
        uint32_t semidominator = dominators[node];
        uint32_t above = semidominator ? graph->nodes[node].parent : 0;
        while (above > semidominator)
            above = jumps[above].target >= semidominator ? jumps[above].target : dominators[above];
        dominators[node] = above;
        jumps[node] = jump_below(jumps, above);
        progress_count(progress, STAGE_RANKING, node, graph->node_count);
    }
    PAGES_FREE(jumps, graph->node_count);
    return dominators;
}
