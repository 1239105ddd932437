#include "runtime/symbols.h"

#include <stddef.h>

const char *runtime_symbol_name(enum runtime_symbol symbol, int variant)
{
#define NAMES(id, name, other_name) {name, other_name},
    static const char *const names[SYMBOL_COUNT][2] = {RUNTIME_WRAPPED_SYMBOLS(NAMES)
                                                           RUNTIME_USED_SYMBOLS(NAMES)};
#undef NAMES
    return names[symbol][variant];
}

bool runtime_needs_symbol(const struct runtime_layout *layout, bool is_bytecode,
                          enum runtime_symbol symbol)
{
    switch (symbol) {
    case SYMBOL_MINOR_HEAP_EMPTIED:
    case SYMBOL_MAJOR_SLICE:
    case SYMBOL_FINISH_CYCLE:
    case SYMBOL_MINOR_BEGIN_HOOK ... SYMBOL_SCAN_ROOTS_HOOK:
    case SYMBOL_SPACE_OVERHEAD:
        return true;
    case SYMBOL_START_PROGRAM ... SYMBOL_C_CALL:
    case SYMBOL_RAISE_EXCEPTION:
    case SYMBOL_GARBAGE_COLLECTION:
        return !is_bytecode;
    case SYMBOL_DISPATCH:
    case SYMBOL_SAMPLE_YOUNG:
    case SYMBOL_RENEW_TRIGGER:
        return layout->has_memprof;
    case SYMBOL_MEMPROF_TRIGGER:
        return layout->has_memprof && !layout->state.memprof_trigger;
    case SYMBOL_DESCRIPTORS:
    case SYMBOL_DESCRIPTORS_MASK:
        return !is_bytecode && !layout->has_domains;
    case SYMBOL_GET_DESCRIPTORS:
    case SYMBOL_FIND_DESCRIPTOR:
        return !is_bytecode && layout->has_domains && layout->has_memprof;
    case SYMBOL_STATE:
        return !layout->has_thread_local_state;
    case SYMBOL_MARKING_DONE:
    case SYMBOL_GC_PHASE:
        return layout->has_gc_phase;
    case SYMBOL_ROTATE_COLOURS:
    case SYMBOL_COLOURS:
        return !layout->has_gc_phase;
    case SYMBOL_INVERT_ROOT:
        return layout->compacts_by_inversion;
    case SYMBOL_ALLOCATED_WORDS:
        return !layout->state.allocated_words;
    case SYMBOL_OFF_HEAP_PRESSURE:
        return !layout->state.off_heap_pressure;
    case SYMBOL_COMPUTE_STATS:
        return !layout->state.heap_words;
    case SYMBOL_MAJOR_CYCLES:
        return !layout->state.major_cycles;
    case SYMBOL_DOMAIN_BEGINS:
    case SYMBOL_DOMAIN_ENDS:
        return layout->keeps_counters_of_ended_domains;
    case SYMBOL_ZERO_COUNTERS:
        return layout->has_domains && !layout->keeps_counters_of_ended_domains;
    case SYMBOL_STOP_THE_WORLD:
    case SYMBOL_EVENT_BEGINS:
    case SYMBOL_EVENT_ENDS:
    case SYMBOL_DOMAINS_RUNNING:
    case SYMBOL_INTERRUPTS_QUEUED:
        return layout->has_domains;
    default:
        return false;
    }
}
