#include "runtime/pacing.h"

#include "runtime/block.h"
#include "runtime/minor_tables.h"

enum { CAML_PHASE_IDLE = 3 }; /* 4.x */

static double state_double(struct caml_state *state, size_t offset)
{
    return *(double *)((char *)state + offset);
}

enum gc_reason pacing_minor_reason(const struct runtime *runtime, struct caml_state *state)
{
    uintptr_t free_bytes =
        STATE_FIELD(runtime, state, young_ptr) - STATE_FIELD(runtime, state, young_start);
    if (free_bytes <= MAX_YOUNG_WORDS * sizeof(uintptr_t))
        return REASON_HEAP_FULL;
    if (state_double(state, runtime->layout.state.minor_off_heap_pressure) > 1 ||
        minor_table_is_full(minor_table_of(runtime, state, MINOR_TABLE_CUSTOM)))
        return REASON_OFF_HEAP;
    if (minor_table_is_full(minor_table_of(runtime, state, MINOR_TABLE_REMEMBERED)) ||
        minor_table_is_full(minor_table_of(runtime, state, MINOR_TABLE_EPHEMERONS)))
        return REASON_REMEMBERED_SET;
    const int *phase = runtime->symbols[SYMBOL_GC_PHASE];
    /* In a stripped program the usual reason stands for the rest, and blames no line. */
    if (runtime->is_stripped ||
        (runtime->layout.empties_minor_heap_to_start_cycle && *phase == CAML_PHASE_IDLE))
        return REASON_CYCLE_START;
    return REASON_RUNTIME;
}

/* The pacer does the larger of two fractions of a cycle: major_gc.c, in every version. */
enum gc_reason pacing_slice_reason(const struct runtime *runtime, struct caml_state *state,
                                   uint64_t heap_words)
{
    if (runtime->is_stripped)
        return REASON_PACED;
    double for_off_heap = runtime->layout.state.off_heap_pressure
                              ? state_double(state, runtime->layout.state.off_heap_pressure)
                              : *(double *)runtime->symbols[SYMBOL_OFF_HEAP_PRESSURE];
    double overhead = (double)*(uintptr_t *)runtime->symbols[SYMBOL_SPACE_OVERHEAD];
    double words = (double)*runtime_recent_major_words(runtime, state);
    bool is_off_heap =
        for_off_heap * (double)heap_words * overhead > 1.5 * words * (100 + overhead);
    return is_off_heap ? REASON_OFF_HEAP : REASON_PACED;
}
