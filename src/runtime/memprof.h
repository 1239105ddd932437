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

/* Whatever makes 5.x leave its fast path within a block's length of the middle of the minor heap,
 * or of its end, brings on the collector's work early: caml_poll_gc_work. A call to C leaves it
 * once more, a little later. */
enum { MEMPROF_EARLY_WORDS = MAX_YOUNG_WORDS + 64 };

static inline bool memprof_would_collect_early(const struct runtime *runtime,
                                               struct caml_state *state, uintptr_t word)
{
    uintptr_t start = STATE_FIELD(runtime, state, young_start);
    uintptr_t half_bytes = (STATE_FIELD(runtime, state, young_end) - start) / 2;
    return runtime->layout.collects_early_at_polls &&
           (word - start) % half_bytes < MEMPROF_EARLY_WORDS * sizeof word;
}

/* The share of the minor heap's words of which that is not true. */
static inline double memprof_harmless_share(const struct runtime *runtime, struct caml_state *state)
{
    uintptr_t bytes =
        STATE_FIELD(runtime, state, young_end) - STATE_FIELD(runtime, state, young_start);
    return runtime->layout.collects_early_at_polls
               ? 1 - 2.0 * MEMPROF_EARLY_WORDS * sizeof bytes / (double)bytes
               : 1;
}
