/* Wrappers for every crossing between OCaml and C, and for C's allocations outside the minor heap.
 * See c_words.h. */
#include "agent/c_words.h"
#include "agent/sites.h"
#include "agent/wrappers.h"

/* Every thread comes this way before it runs any OCaml code. */
struct returned wrappers_enter_ocaml(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct domain *domain = domain_current();
    domain_bind_thread(domain);
    if (domain) {
        c_words_settle(domain);
        domain->is_running = true;
        if (agent.watches_threads)
            threads_note_activity(domain, CPU_IN_PROGRAM);
        domain->shared->is_final = domain->measures.totals.has_ended = false;
    }
    struct returned result = CALL_ORIGINAL(symbol);
    if ((domain = domain_current()))
        c_words_mark(domain, 0);
    return result;
}

WRAPPER_USING(callback_asm, wrappers_enter_ocaml, SYMBOL_CALLBACK_ASM)
WRAPPER_USING(callback2_asm, wrappers_enter_ocaml, SYMBOL_CALLBACK2_ASM)
WRAPPER_USING(callback3_asm, wrappers_enter_ocaml, SYMBOL_CALLBACK3_ASM)

static struct returned call_back_from_fiber(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct hidden_parent hidden;
    stacks_begin_callback(&hidden);
    struct returned result = CALL_ORIGINAL(symbol);
    stacks_end_callback(&hidden);
    return result;
}

WRAPPER_USING(callback, call_back_from_fiber, SYMBOL_CALLBACK)
WRAPPER_USING(callback2, call_back_from_fiber, SYMBOL_CALLBACK2)
WRAPPER_USING(callback3, call_back_from_fiber, SYMBOL_CALLBACK3)

WRAPPER(raise_exception)
{
    struct domain *domain = domain_current();
    if (domain && !domain->measures.has_overflowed_stack) {
        c_words_settle(domain);
        domain->shared->is_final = false; /* an exec may have failed */
    }
    if (domain)
        domain->measures.has_overflowed_stack = false;
    return CALL_ORIGINAL(SYMBOL_RAISE_EXCEPTION);
}

/* 4.x comes here from its SIGSEGV handler, straight from OCaml code: the saved caller is stale. */
WRAPPER(raise_stack_overflow)
{
    struct domain *domain = domain_current();
    if (domain) {
        domain->measures.has_overflowed_stack = true;
        c_words_mark(domain, 0);
        if (agent.runtime.layout.stack_overflow_loses_ptr)
            fates_forget_young(domain);
    }
    return CALL_ORIGINAL(SYMBOL_RAISE_STACK_OVERFLOW);
}

/* The site has subtracted and counted its words, and the runtime is about to take them back. It may
 * never return them: a finaliser can raise, or another thread exit. */
WRAPPER(garbage_collection)
{
    struct domain *domain = domain_current();
    if (!domain)
        return CALL_ORIGINAL(SYMBOL_GARBAGE_COLLECTION);
    uintptr_t pc = stack_of_caller(&agent.runtime, domain->state).pc;
    const struct frame_summary *caller = stacks_look_up(domain, pc); /* often a poll, and cached */
    struct known_frame site = caller && caller->role == ROLE_ALLOCATION ? modules_find_frame(pc)
                                                                        : (struct known_frame){0};
    c_words_mark(domain, site.frame ? site.frame->allocated_words : 0);
    sites_recount(domain, site, -1);
    uint32_t generation = domain->generation; /* after another attach, the plan is gone */
    struct returned result = CALL_ORIGINAL(SYMBOL_GARBAGE_COLLECTION);
    if ((domain = domain_current()) && domain->generation == generation)
        sites_recount(domain, site, +1);
    return result;
}

static struct returned release_domain(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct domain *domain = domain_current();
    if (domain)
        c_words_settle(domain);
    return CALL_ORIGINAL(symbol);
}

WRAPPER_USING(enter_blocking, release_domain, SYMBOL_ENTER_BLOCKING)
WRAPPER_USING(enter_blocking_no_pending, release_domain, SYMBOL_ENTER_BLOCKING_NO_PENDING)
WRAPPER_USING(preempt, release_domain, SYMBOL_PREEMPT)

WRAPPER(alloc_custom_mem)
{
    struct returned result = CALL_ORIGINAL(SYMBOL_ALLOC_CUSTOM_MEM);
    struct domain *domain = arg3 ? domain_current() : NULL;
    if (domain)
        c_words_add_off_heap(domain, (uintptr_t *)result.word, arg3);
    return result;
}

static void sample_major(uintptr_t value)
{
    struct domain *domain = domain_current();
    if (domain)
        c_words_sample_major(domain, (uintptr_t *)value);
}

WRAPPER(alloc_major)
{
    struct returned result = CALL_ORIGINAL(SYMBOL_ALLOC_MAJOR);
    sample_major(result.word);
    return result;
}

WRAPPER(track_major_block)
{
    sample_major(arg1);
    return CALL_ORIGINAL(SYMBOL_TRACK_MAJOR_BLOCK);
}

WRAPPER(track_interned)
{
    struct domain *domain = domain_current();
    if (domain)
        c_words_sample_major_run(domain, (uintptr_t *)arg1, (uintptr_t *)arg2);
    return CALL_ORIGINAL(SYMBOL_TRACK_INTERNED);
}

WRAPPER(sample_block)
{
    enum { SOURCE_CUSTOM_MEMORY = 2 }; /* caml/memprof.h */
    if ((int)arg4 != SOURCE_CUSTOM_MEMORY)
        sample_major(arg1);
    return CALL_ORIGINAL(SYMBOL_SAMPLE_BLOCK);
}

void wrappers_for_c_boundary(void *table[SYMBOL_WRAPPED_COUNT])
{
    const struct runtime_layout *layout = &agent.runtime.layout;
    table[SYMBOL_C_CALL] =
        layout->state.young_ptr ? stub_c_call_young_ptr_8 : stub_c_call_young_ptr_0;
    table[SYMBOL_C_CALL_STACK_ARGS] = stub_c_call_stack_args;
    table[SYMBOL_RETURN_TO_C] = agent.has_come_late ? stub_return_to_c : NULL;
    table[SYMBOL_CALLBACK_ASM] = callback_asm;
    table[SYMBOL_CALLBACK2_ASM] = callback2_asm;
    table[SYMBOL_CALLBACK3_ASM] = callback3_asm;
    table[SYMBOL_RAISE_EXCEPTION] = raise_exception;
    table[SYMBOL_GARBAGE_COLLECTION] = garbage_collection;
    table[SYMBOL_ENTER_BLOCKING] = enter_blocking;
    table[SYMBOL_ENTER_BLOCKING_NO_PENDING] = enter_blocking_no_pending;
    table[SYMBOL_PREEMPT] = preempt;
    table[SYMBOL_ALLOC_CUSTOM_MEM] = alloc_custom_mem;
    if (layout->has_domains) {
        table[SYMBOL_CALLBACK] = callback;
        table[SYMBOL_CALLBACK2] = callback2;
        table[SYMBOL_CALLBACK3] = callback3;
    } else {
        table[SYMBOL_RAISE_STACK_OVERFLOW] = raise_stack_overflow;
    }
    if (layout->tracks_major_blocks) {
        table[SYMBOL_TRACK_MAJOR_BLOCK] = track_major_block;
        table[SYMBOL_TRACK_INTERNED] = track_interned;
        table[SYMBOL_SAMPLE_BLOCK] = sample_block;
    } else {
        table[SYMBOL_ALLOC_MAJOR] = alloc_major;
    }
}
