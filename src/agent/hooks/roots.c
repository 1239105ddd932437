#include "agent/hooks/roots.h"

#include "agent/gc/timing.h"
#include "agent/session/random.h"
#include "agent/stacks/stacks.h"
#include "runtime/block.h"

enum {
    ROOTS_PER_CLUE = 256,
    PRESSURE_PER_CLUE = PRESSURE_OF_A_COLLECTION / 4,
    FINALISER_CLUES = 64
};

static struct returned scan_for(enum gc_cause cause, enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct domain *domain = domain_current();
    if (!domain)
        return CALL_ORIGINAL(symbol);
    enum gc_cause outer = timing_switch_cause(domain, cause);
    struct returned result = CALL_ORIGINAL(symbol);
    /* 4.x goes on to the remembered set, with no call that marks the end of it. */
    timing_switch_cause(domain,
                        symbol == SYMBOL_PROMOTE_FROM_STACKS ? CAUSE_REMEMBERED_SET : outer);
    return result;
}

static struct returned scan_global(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    return scan_for(CAUSE_GLOBAL_ROOTS, symbol, WRAPPER_ARGUMENTS);
}

static struct returned scan_stacks(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    return scan_for(CAUSE_STACKS, symbol, WRAPPER_ARGUMENTS);
}

WRAPPER_USING(scan_global_roots, scan_global, SYMBOL_SCAN_GLOBAL_ROOTS)
WRAPPER_USING(scan_young_global_roots, scan_global, SYMBOL_SCAN_YOUNG_GLOBAL_ROOTS)
WRAPPER_USING(promote_from_stacks, scan_stacks, SYMBOL_PROMOTE_FROM_STACKS)
WRAPPER_USING(mark_from_stacks, scan_stacks, SYMBOL_MARK_FROM_STACKS)

/* Takes the caller's stack about once for each `gap` of weight. */
__attribute__((noinline)) static void offer_clue(enum clue_kind kind, double weight, uint64_t gap)
{
    struct domain *domain = domain_current();
    if (!domain || !domain->is_running || domain->is_in_pause ||
        (double)(random_bits(&domain->random) >> 11) * 0x1p-53 * (double)gap >= weight)
        return;
    stacks_walk(domain, stack_of_likely_caller(this_runtime(), domain->state));
    stacks_push_clue(domain, kind, MAX((uint64_t)weight, gap));
}

static struct returned register_any_root(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    offer_clue(CLUE_GLOBAL_ROOTS, 1, ROOTS_PER_CLUE);
    return CALL_ORIGINAL(symbol);
}

WRAPPER_USING(register_root, register_any_root, SYMBOL_REGISTER_ROOT)
WRAPPER_USING(register_generational_root, register_any_root, SYMBOL_REGISTER_GENERATIONAL_ROOT)

DOMAIN_LOCAL(uint64_t, finalised_words)

static uint64_t young_words(struct domain *domain, uintptr_t value)
{
    return value % sizeof(uintptr_t) == 0 &&
                   block_is_young(this_runtime(), domain->state, (uintptr_t *)value)
               ? header_words(block_header((uintptr_t *)value))
               : 0;
}

/* (function, value). Gc.finalise_last promotes only the first. The more words there have been, the
 * fewer clues are needed. */
static struct returned register_any_finaliser(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct domain *domain = domain_current();
    if (domain) {
        uint64_t words = young_words(domain, arg1) +
                         (symbol == SYMBOL_REGISTER_FINALISER ? young_words(domain, arg2) : 0);
        *finalised_words(domain) += words;
        offer_clue(CLUE_FINALISER, (double)words, 1 + *finalised_words(domain) / FINALISER_CLUES);
    }
    return CALL_ORIGINAL(symbol);
}

WRAPPER_USING(register_finaliser, register_any_finaliser, SYMBOL_REGISTER_FINALISER)
WRAPPER_USING(register_last_finaliser, register_any_finaliser, SYMBOL_REGISTER_LAST_FINALISER)

static void offer_pressure(uintptr_t used, uintptr_t max)
{
    offer_clue(CLUE_PRESSURE,
               PRESSURE_OF_A_COLLECTION * (used < max ? (double)used / (double)max : 1),
               PRESSURE_PER_CLUE);
}

/* The runtime's own calls for a custom block have been counted with that. */
static THREAD_LOCAL bool is_making_custom_block;

struct returned roots_make_custom_block(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    is_making_custom_block = true; /* it runs no OCaml code */
    struct returned result = CALL_ORIGINAL(symbol);
    is_making_custom_block = false;
    return result;
}

/* caml_alloc_custom(operations, size, used, max). Every boxed integer comes this way. */
WRAPPER(alloc_custom)
{
    if (!arg3)
        return CALL_ORIGINAL(SYMBOL_ALLOC_CUSTOM);
    offer_pressure(arg3, arg4);
    return roots_make_custom_block(SYMBOL_ALLOC_CUSTOM, WRAPPER_ARGUMENTS);
}

WRAPPER(speed_up)
{
    if (arg1 && !is_making_custom_block)
        offer_pressure(arg1, arg2);
    return CALL_ORIGINAL(SYMBOL_SPEED_UP);
}

void wrappers_for_roots(void *table[SYMBOL_WRAPPED_COUNT])
{
    table[SYMBOL_SCAN_GLOBAL_ROOTS] = scan_global_roots;
    table[SYMBOL_SCAN_YOUNG_GLOBAL_ROOTS] = scan_young_global_roots;
    table[SYMBOL_PROMOTE_FROM_STACKS] = promote_from_stacks;
    table[SYMBOL_MARK_FROM_STACKS] = mark_from_stacks;
    if (!session_counts_lines())
        return;
    table[SYMBOL_REGISTER_ROOT] = register_root;
    table[SYMBOL_REGISTER_GENERATIONAL_ROOT] = register_generational_root;
    table[SYMBOL_REGISTER_FINALISER] = register_finaliser;
    table[SYMBOL_REGISTER_LAST_FINALISER] = register_last_finaliser;
    table[SYMBOL_ALLOC_CUSTOM] = alloc_custom;
    table[SYMBOL_SPEED_UP] = speed_up;
}
