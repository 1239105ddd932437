#include "agent/hooks/explicit.h"

#include "agent/gc/timing.h"
#include "runtime/stack.h"

/* A pause with this caller is then explicit. A flag would outlive an exception. */
static struct domain *note_call(enum runtime_symbol symbol)
{
    struct domain *domain = domain_current();
    if (domain && !this_runtime()->is_bytecode)
        timing_note_explicit_call(
            domain, (struct explicit_call){stack_of_caller(this_runtime(), domain->state).pc,
                                           symbol == SYMBOL_GC_STAT});
    return domain;
}

static struct returned call_explicitly(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    note_call(symbol);
    return CALL_ORIGINAL(symbol);
}

WRAPPER_USING(gc_minor, call_explicitly, SYMBOL_GC_MINOR)
WRAPPER_USING(gc_major, call_explicitly, SYMBOL_GC_MAJOR)
WRAPPER_USING(gc_major_slice, call_explicitly, SYMBOL_GC_MAJOR_SLICE)
WRAPPER_USING(gc_full_major, call_explicitly, SYMBOL_GC_FULL_MAJOR)
WRAPPER_USING(gc_compaction, call_explicitly, SYMBOL_GC_COMPACTION)
WRAPPER_USING(gc_set, call_explicitly, SYMBOL_GC_SET)

/* On 5.x it collects, which is timed as such. On 4.x it walks the heap, and runs no OCaml code. */
WRAPPER(gc_stat)
{
    struct domain *domain = note_call(SYMBOL_GC_STAT);
    if (!domain || !this_runtime()->layout.has_gc_phase)
        return CALL_ORIGINAL(SYMBOL_GC_STAT);
    unsigned depth = timing_enter(domain, PHASE_OTHER, BY_WRAPPER);
    timing_give_reason(domain, REASON_EXPLICIT);
    timing_facts(domain)->has_forced_cycle = true;
    struct returned result = CALL_ORIGINAL(SYMBOL_GC_STAT);
    timing_leave(domain, depth);
    return result;
}

void wrappers_for_explicit_calls(void *table[SYMBOL_WRAPPED_COUNT])
{
    table[SYMBOL_GC_MINOR] = gc_minor;
    table[SYMBOL_GC_MAJOR] = gc_major;
    table[SYMBOL_GC_MAJOR_SLICE] = gc_major_slice;
    table[SYMBOL_GC_FULL_MAJOR] = gc_full_major;
    table[SYMBOL_GC_COMPACTION] = gc_compaction;
    table[SYMBOL_GC_SET] = gc_set;
    table[SYMBOL_GC_STAT] = gc_stat;
}
