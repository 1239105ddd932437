/* Folds the tree of dominators into one small enough to read: like blocks under like blocks become
 * one step, and so does a list or a tree of any length. */
#pragma once

#include "heap/sharers.h"

/* What more roots share than can be named goes by this many of them, or it would fall into very
 * many small holders. */
enum { CROWD_NAMED_ROOTS = 2 };

static inline uint32_t root_set_named(const struct root_set *set)
{
    return set->count > HOLDER_NAMED_ROOTS ? CROWD_NAMED_ROOTS : set->count;
}

struct outline_step {
    uint32_t parent; /* a lower step; 0 for a holder */
    uint32_t holder; /* its own step at the top */
    uint32_t set;    /* of a holder: see struct sharers */
    uint32_t class;
    uint32_t depth;
    bool is_no_list; /* some of its blocks are linked otherwise than by their last field */
    uint64_t blocks, own_words, runs; /* as in struct held */
    struct retained retained;
    uint64_t marking_ns; /* of a holder */
};

/* An stb_ds array, in which step 0 is the sum of all holders. Uses up `dominators`. */
struct outline_step *outline_make(const struct heap_graph *graph, uint32_t *dominators,
                                  const struct sharers *sharers, const struct progress *progress);
