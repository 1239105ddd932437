#include "agent/hooks/memprof.h"

#include "agent/alloc/c_words.h"
#include "agent/alloc/trigger.h"
#include "agent/cpu/watch.h"

static void note_blocks(uintptr_t *first_header, const uintptr_t *end)
{
    struct domain *domain = domain_current();
    if (domain)
        c_words_note_blocks(domain, first_header, end);
}

static void note_block(uintptr_t value)
{
    struct domain *domain = domain_current();
    if (domain)
        c_words_note_block(domain, (uintptr_t *)value);
}

/* For the versions without Memprof. */
WRAPPER(alloc_major)
{
    struct returned result = CALL_ORIGINAL(SYMBOL_ALLOC_MAJOR);
    note_block(result.word);
    return result;
}

WRAPPER(track_major_block)
{
    note_block(arg1);
    return CALL_ORIGINAL(SYMBOL_TRACK_MAJOR_BLOCK);
}

WRAPPER(track_interned)
{
    note_blocks((uintptr_t *)arg1, (uintptr_t *)arg2);
    return CALL_ORIGINAL(SYMBOL_TRACK_INTERNED);
}

WRAPPER(sample_block)
{
    if ((int)arg4 != MEMPROF_SOURCE_CUSTOM_MEMORY)
        note_block(arg1);
    return CALL_ORIGINAL(SYMBOL_SAMPLE_BLOCK);
}

/* Memprof is not told of Marshal's allocation, but would draw a new trigger if that passed ours. */
static THREAD_LOCAL bool is_allocating_untracked;

/* The runtime must not learn of a probe: it would run pending work, and on 5.x collect, earlier
 * than it does alone. The wrappers below are for an allocation that has other business with it too.
 */
WRAPPER(dispatch)
{
    struct young_allocation allocation =
        memprof_dispatched(this_runtime(), (uintptr_t[]){WRAPPER_ARGUMENTS});
    struct domain *domain = domain_current();
    if (domain && trigger_alone_was_passed(domain)) {
        watch_note_activity(domain, CPU_IN_PROGRAM); /* after an attach, a thread's first sign */
        trigger_probe(domain, allocation, true);
        return (struct returned){0};
    }
    if (allocation.is_tracked)
        return CALL_ORIGINAL(SYMBOL_DISPATCH);
    trigger_give_back(runtime_state(this_runtime()));
    is_allocating_untracked = true; /* it runs no OCaml code, and does not raise */
    CALL_ORIGINAL(SYMBOL_DISPATCH);
    is_allocating_untracked = false;
    if ((domain = domain_current()))
        trigger_arm(domain);
    return (struct returned){0};
}

/* caml_memprof_track_young(fields, is_from_ocaml, block_count, block_lengths) */
WRAPPER(sample_young)
{
    struct caml_state *state = runtime_state(this_runtime());
    trigger_give_back(state);
    bool is_for_memprof =
        STATE_FIELD(this_runtime(), state, young_ptr) < *memprof_trigger(this_runtime(), state);
    if (is_for_memprof)
        CALL_ORIGINAL(SYMBOL_SAMPLE_YOUNG);
    struct domain *domain = domain_current();
    if (domain) {

        if (is_for_memprof)
            trigger_follow_memprof(domain);
        trigger_probe(domain, (struct young_allocation){arg1 + 1, (const uint8_t *)arg4, true},
                      !is_for_memprof);
    }
    return (struct returned){0};
}

WRAPPER(renew_trigger)
{
    CALL_ORIGINAL(SYMBOL_RENEW_TRIGGER);
    struct domain *domain = is_allocating_untracked ? NULL : domain_current();
    if (domain)
        trigger_arm(domain);
    return (struct returned){0};
}

/* These may set the trigger by a copy of that function that the C compiler has inlined. */
static struct returned follow_memprof(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct returned result = CALL_ORIGINAL(symbol);
    struct domain *domain = domain_current();
    if (domain)
        trigger_follow_memprof(domain);
    return result;
}

WRAPPER_USING(enter_thread, follow_memprof, SYMBOL_MEMPROF_ENTER_THREAD)
WRAPPER_USING(start, follow_memprof, SYMBOL_MEMPROF_START)
WRAPPER_USING(stop, follow_memprof, SYMBOL_MEMPROF_STOP)
WRAPPER_USING(run_callbacks, follow_memprof, SYMBOL_MEMPROF_RUN_CALLBACKS)

void wrappers_for_memprof(void *table[SYMBOL_WRAPPED_COUNT])
{
    if (!this_runtime()->layout.has_memprof) {
        table[SYMBOL_ALLOC_MAJOR] = alloc_major;
        return;
    }
    table[SYMBOL_TRACK_MAJOR_BLOCK] = track_major_block;
    table[SYMBOL_TRACK_INTERNED] = track_interned;
    table[SYMBOL_SAMPLE_BLOCK] = sample_block;
    if (session_is_sampled()) {
        table[SYMBOL_DISPATCH] = dispatch;
        table[SYMBOL_SAMPLE_YOUNG] = sample_young;
        table[SYMBOL_RENEW_TRIGGER] = renew_trigger;
        table[SYMBOL_MEMPROF_ENTER_THREAD] = enter_thread;
        table[SYMBOL_MEMPROF_START] = start;
        table[SYMBOL_MEMPROF_STOP] = stop;
        table[SYMBOL_MEMPROF_RUN_CALLBACKS] = run_callbacks;
    }
}
