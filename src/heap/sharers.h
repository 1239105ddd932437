/* Says which roots reach each node that no single root dominates. */
#pragma once

#include "heap/graph.h"
#include "heap/progress.h"

/* Positions in the graph's roots, the nearest first, but passing ones last. One past the named ones
 * stands for any number.
 */
struct root_set {
    uint32_t count;
    uint32_t roots[HOLDER_NAMED_ROOTS + 1];
};

/* A head is a node whose dominator is 0. A root's set is itself alone. */
struct sharers {
    struct root_set *sets; /* stb_ds array; some are of no head */
    uint32_t *set_of_head; /* in the order of their nodes */
    size_t head_count;
};

void sharers_find(struct sharers *out, const struct heap_graph *graph, const uint32_t *dominators,
                  const struct progress *progress);
void sharers_free(struct sharers *sharers);
