/* Names every root of a capture. */
#pragma once

#include "snapshot/blocks.h"
#include "snapshot/runtime_roots.h"
#include "snapshot/seeds.h"

struct named_roots {
    struct seeds
        seeds; /* top-level values first, since they make the best names for what is shared */
    uint64_t stack_bytes;
    uint64_t clipped_stacks, unreadable_stacks; /* see enum stack_reading */
    bool uses_fibers;
};

/* Before the walk. The caller frees `seeds`. */
struct named_roots roots_name(struct blocks *blocks, const struct runtime_roots *roots);
