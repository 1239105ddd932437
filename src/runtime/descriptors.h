/* Finds a frame descriptor in the runtime's own hash table, from inside its process. The caller
 * holds the domain's lock, since Dynlink rebuilds the table. For the versions that have Memprof. */
#pragma once

#include "runtime/frametable.h"
#include "runtime/state.h"

/* The fixed part. */
struct live_descriptor {
    uintptr_t return_address;
    uint16_t frame_word;
};

/* NULL if `pc` is not a return address in OCaml code. */
static inline const struct live_descriptor *descriptor_of(const struct runtime *runtime,
                                                          uintptr_t pc)
{
    void *(*table_on_5x)(void) = runtime->symbols[SYMBOL_GET_DESCRIPTORS];
    const struct live_descriptor *(*find)(void *, uintptr_t) =
        runtime->symbols[SYMBOL_FIND_DESCRIPTOR];
    if (table_on_5x)
        return find(table_on_5x(), pc);
    const struct live_descriptor **table = *(void **)runtime->symbols[SYMBOL_DESCRIPTORS];
    uintptr_t mask = *(uintptr_t *)runtime->symbols[SYMBOL_DESCRIPTORS_MASK], slot = pc >> 3;
    while (table[slot & mask] && table[slot & mask]->return_address != pc)
        slot++;
    return table[slot & mask];
}

/* For a boundary. The runtime's own frame table has the entry from C, and then this. */
static inline bool descriptor_is_fiber_base(const struct live_descriptor *boundary)
{
    return boundary[-1].frame_word == FRAME_BOUNDARY;
}
