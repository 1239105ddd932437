/* Gc.Memprof's trigger: an address in the minor heap. The allocation that passes it calls into
 * memprof.c, and all others cost nothing. */
#pragma once

#include "runtime/block.h"

#include <stdatomic.h>

/* The last argument of caml_memprof_sample_block: caml/memprof.h. */
enum { MEMPROF_SOURCE_CUSTOM_MEMORY = 2 };

static inline volatile uintptr_t *memprof_trigger(const struct runtime *runtime,
                                                  struct caml_state *state)
{
    return runtime->layout.state.memprof_trigger ? &STATE_FIELD(runtime, state, memprof_trigger)
                                                 : runtime->symbols[SYMBOL_MEMPROF_TRIGGER];
}

/* Signals and other domains interrupt the program by raising its limit to the heap's end or beyond,
 * at any moment. That must stand; the runtime works the limit out again when it has been heeded. */
static inline void memprof_set_trigger(const struct runtime *runtime, struct caml_state *state,
                                       uintptr_t trigger)
{
    *memprof_trigger(runtime, state) = trigger;
    _Atomic uintptr_t *limit = (_Atomic uintptr_t *)&STATE_FIELD(runtime, state, young_limit);
    uintptr_t found = *limit, for_collector = STATE_FIELD(runtime, state, young_trigger);
    if (found < STATE_FIELD(runtime, state, young_end))
        atomic_compare_exchange_strong(limit, &found,
                                       trigger > for_collector ? trigger : for_collector);
}

/* The arguments of caml_alloc_small_dispatch, which every allocation calls that passes the limit.
 * It has lowered the allocation pointer already. */
struct young_allocation {
    uint64_t words;
    const uint8_t *block_lengths; /* as in a frame descriptor; NULL for one block */
    bool is_tracked;              /* else Marshal tells Memprof of its blocks later */
};

static inline struct young_allocation memprof_dispatched(const struct runtime *runtime,
                                                         const uintptr_t arguments[5])
{
    enum { CAML_DO_TRACK = 1 };
    arguments += runtime->layout.passes_state_to_dispatch;
    return (struct young_allocation){arguments[0] + 1, (const uint8_t *)arguments[3],
                                     arguments[1] & CAML_DO_TRACK};
}
