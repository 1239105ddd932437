/* Who holds what, as the frames of a flame graph: holders at the root, and what they hold above. */
#pragma once

#include "analysis/holders.h"

struct holder_frame {
    char *name;
    const char *file; /* "" if unknown */
    uint64_t line;
    size_t parent;                       /* 1 + the position of an earlier frame; 0 at the root */
    uint64_t heap_bytes, off_heap_bytes; /* its own: these add up to all that the snapshot found */
};

/* An stb_ds array. `holders` has a snapshot. */
struct holder_frame *holder_tree_make(const struct profile *profile, const struct holders *holders);
void holder_tree_free(struct holder_frame *frames);
