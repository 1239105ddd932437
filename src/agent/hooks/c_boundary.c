#include "agent/hooks/c_boundary.h"

#include "agent/alloc/c_words.h"
#include "agent/alloc/fates.h"
#include "agent/alloc/pins.h"
#include "agent/alloc/sites.h"
#include "agent/cpu/watch.h"
#include "agent/gc/totals.h"
#include "agent/hooks/roots.h"
#include "agent/stacks/stacks.h"

DOMAIN_LOCAL(bool, has_overflowed_stack)

/* Every thread comes this way before it runs any OCaml code. */
struct returned c_boundary_enter_ocaml(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct domain *domain = domain_current();
    domain_bind_thread(domain);
    if (domain) {
        c_words_settle(domain);
        domain->is_running = true;
        watch_note_activity(domain, CPU_IN_PROGRAM);
        totals_reopen(domain);
    }
    struct returned result = CALL_ORIGINAL(symbol);
    if ((domain = domain_current()))
        c_words_mark(domain, 0);
    return result;
}

WRAPPER_USING(callback_asm, c_boundary_enter_ocaml, SYMBOL_CALLBACK_ASM)
WRAPPER_USING(callback2_asm, c_boundary_enter_ocaml, SYMBOL_CALLBACK2_ASM)
WRAPPER_USING(callback3_asm, c_boundary_enter_ocaml, SYMBOL_CALLBACK3_ASM)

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
    if (domain && !*has_overflowed_stack(domain)) {
        c_words_settle(domain);
        domain->shared->is_final = false; /* an exec may have failed */
    }
    if (domain)
        *has_overflowed_stack(domain) = false;
    return CALL_ORIGINAL(SYMBOL_RAISE_EXCEPTION);
}

/* 4.x comes here from its SIGSEGV handler, straight from OCaml code: the saved caller is stale. */
WRAPPER(raise_stack_overflow)
{
    struct domain *domain = domain_current();
    if (domain) {
        *has_overflowed_stack(domain) = true;
        c_words_mark(domain, 0);
        if (this_runtime()->layout.stack_overflow_loses_ptr)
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
    uintptr_t pc = stack_of_caller(this_runtime(), domain->state).pc;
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
    struct returned result = roots_make_custom_block(SYMBOL_ALLOC_CUSTOM_MEM, WRAPPER_ARGUMENTS);
    struct domain *domain = arg3 ? domain_current() : NULL;
    if (domain)
        c_words_add_off_heap(domain, (uintptr_t *)result.word, arg3);
    return result;
}

WRAPPER(raise_unhandled)
{
    struct domain *domain = domain_current();
    if (domain)
        fates_note_unhandled_effect(domain);
    return CALL_ORIGINAL(SYMBOL_RAISE_UNHANDLED);
}

WRAPPER(finalise_bigarray)
{
    pins_note_finalised((uintptr_t *)arg1);
    return CALL_ORIGINAL(SYMBOL_FINALISE_BIGARRAY);
}

/* Wherever C hands the domain over, its words are settled. */
static void add_for_exact_words(void *table[SYMBOL_WRAPPED_COUNT])
{
    table[SYMBOL_C_CALL] = stub_c_call(this_runtime()->layout.state.young_ptr);
    table[SYMBOL_C_CALL_STACK_ARGS] = stub_c_call_stack_args;
    table[SYMBOL_RETURN_TO_C] = session_is_attached() ? stub_return_to_c : NULL;
    table[SYMBOL_RAISE_EXCEPTION] = raise_exception;
    table[SYMBOL_GARBAGE_COLLECTION] = garbage_collection;
    table[SYMBOL_ENTER_BLOCKING] = enter_blocking;
    table[SYMBOL_ENTER_BLOCKING_NO_PENDING] = enter_blocking_no_pending;
    table[SYMBOL_PREEMPT] = preempt;
}

void wrappers_for_c_boundary(void *table[SYMBOL_WRAPPED_COUNT])
{
    if (session_is_exact())
        add_for_exact_words(table);
    table[SYMBOL_CALLBACK_ASM] = callback_asm;
    table[SYMBOL_CALLBACK2_ASM] = callback2_asm;
    table[SYMBOL_CALLBACK3_ASM] = callback3_asm;
    table[SYMBOL_ALLOC_CUSTOM_MEM] = alloc_custom_mem;
    table[SYMBOL_FINALISE_BIGARRAY] = finalise_bigarray;
    if (this_runtime()->layout.has_fibers) {
        table[SYMBOL_RAISE_UNHANDLED] = raise_unhandled;
        table[SYMBOL_CALLBACK] = callback;
        table[SYMBOL_CALLBACK2] = callback2;
        table[SYMBOL_CALLBACK3] = callback3;
    } else {
        table[SYMBOL_RAISE_STACK_OVERFLOW] = raise_stack_overflow;
    }
}
