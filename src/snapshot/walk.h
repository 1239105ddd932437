/* Walks an image from its roots, depth first, into a graph. It is timed as it goes: it touches what
 * the collector's marking would, in much the same order. */
#pragma once

#include "heap/progress.h"
#include "snapshot/blocks.h"
#include "snapshot/seeds.h"

struct walk_outcome {
    uint64_t blocks, fibers, unreadable_fibers;
    bool is_full; /* the graph */
    struct {
        uint64_t key;
    } * met_fibers; /* a hash set, for the caller to free: the outermost of each continuation */
};

/* Stops early if the image fails, `*is_cancelled` is set by `progress`, or the graph is full. */
struct walk_outcome walk_heap(struct blocks *blocks, const struct seeds *seeds,
                              const uint64_t *domains, const struct progress *progress,
                              const bool *is_cancelled);
