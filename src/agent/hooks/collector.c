#include "agent/hooks/collector.h"

#include "agent/alloc/fates.h"
#include "agent/alloc/marking.h"
#include "agent/gc/finalisers.h"
#include "agent/gc/timing.h"
#include "agent/gc/totals.h"
#include "agent/hooks/variables.h"
#include "runtime/ephemerons.h"
#include "runtime/pacing.h"

#include <limits.h>

static struct returned timed_as(enum gc_phase phase, enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct domain *domain = domain_current();
    if (!domain)
        return CALL_ORIGINAL(symbol);
    unsigned depth = timing_enter(domain, phase, BY_WRAPPER);
    struct returned result = CALL_ORIGINAL(symbol);
    timing_leave(domain, depth);
    return result;
}

WRAPPER(sweep)
{
    return timed_as(PHASE_SWEEP, SYMBOL_SWEEP, WRAPPER_ARGUMENTS);
}

WRAPPER(finish_sweeping)
{
    return timed_as(PHASE_SWEEP, SYMBOL_FINISH_SWEEPING, WRAPPER_ARGUMENTS);
}

WRAPPER(finish_marking)
{
    return timed_as(PHASE_MARK, SYMBOL_FINISH_MARKING, WRAPPER_ARGUMENTS);
}

/* A slice of 4.x does one phase. One of 5.x marks, apart from its calls to caml_sweep. */
static enum gc_phase major_phase(void)
{
    return runtime_is_sweeping(this_runtime()) ? PHASE_SWEEP : PHASE_MARK;
}

static void time_marking(struct domain *domain)
{
    if (!session_counts_lines() || !marking_is_due(domain, timing_marking_ns(domain)))
        return;
    unsigned depth = timing_enter(domain, PHASE_AGENT, BY_WRAPPER);
    marking_step(domain, timing_marking_ns(domain));
    timing_leave(domain, depth);
}

WRAPPER(major_slice)
{
    struct domain *domain = domain_current();
    if (!domain)
        return CALL_ORIGINAL(SYMBOL_MAJOR_SLICE);
    timing_drop_unended(domain);
    unsigned depth = timing_enter(domain, major_phase(), BY_WRAPPER);
    timing_give_reason(
        domain, pacing_slice_reason(this_runtime(), domain->state, totals_heap_words(domain)));
    timing_facts(domain)->major_slices++;
    /* A slice of 4.x that begins and ends among the ephemerons has done little else. */
    uint64_t among_ephemerons_ns =
        ephemerons_are_next(this_runtime(), domain->state) ? host_now_ns() : 0;
    bool was_marking = among_ephemerons_ns && runtime_is_marking(this_runtime());
    time_marking(domain);
    struct returned result = CALL_ORIGINAL(SYMBOL_MAJOR_SLICE);
    if (among_ephemerons_ns && (!was_marking || ephemerons_are_next(this_runtime(), domain->state)))
        causes_add_major(domain, CAUSE_EPHEMERONS, host_now_ns() - among_ephemerons_ns);
    timing_leave(domain, depth);
    return result;
}

WRAPPER(finish_cycle)
{
    struct domain *domain = domain_current();
    if (!domain)
        return CALL_ORIGINAL(SYMBOL_FINISH_CYCLE);
    timing_drop_unended(domain);
    unsigned depth = timing_enter(domain, major_phase(), BY_FINISH_CYCLE);
    timing_give_reason(domain, REASON_EXPLICIT);
    timing_facts(domain)->has_forced_cycle = true;
    /* 4.x finishes a whole cycle inside a slice to see whether compacting would pay, and only then.
     */
    timing_facts(domain)->has_tried_compacting |=
        timing_facts(domain)->major_slices && this_runtime()->layout.has_heap_policies;
    struct returned result = CALL_ORIGINAL(SYMBOL_FINISH_CYCLE);
    timing_leave(domain, depth);
    return result;
}

WRAPPER(compact)
{
    struct domain *domain = domain_current();
    if (!domain)
        return CALL_ORIGINAL(SYMBOL_COMPACT);
    unsigned depth = timing_enter(domain, PHASE_COMPACT, BY_WRAPPER);
    timing_facts(domain)->has_forced_cycle |= depth == 0;

    hooks_note_compacting(domain, true);
    struct returned result = CALL_ORIGINAL(SYMBOL_COMPACT);
    hooks_note_compacting(domain, false);
    fates_after_compaction();
    timing_leave(domain, depth);
    return result;
}

/* The minor end hook comes too early on 5.x: other domains may still be promoting our blocks. */
WRAPPER(minor_heap_emptied)
{
    struct domain *domain = domain_current();
    if (domain) {
        hooks_check_reached(domain);
        if (fates_await_minor_collection(domain)) {
            bool is_timed = domain->is_in_pause;
            unsigned depth = is_timed ? timing_enter(domain, PHASE_AGENT, BY_WRAPPER) : UINT_MAX;
            fates_after_minor_collection(domain);
            timing_leave(domain, depth);
        }
    } else if (!this_runtime()->layout.has_domains) {
        patching_restore_sites();
    }
    return CALL_ORIGINAL(SYMBOL_MINOR_HEAP_EMPTIED);
}

/* No OCaml code runs now, on any domain. */
static struct returned after_marking(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct domain *domain = domain_current();
    if (!domain) {
        patching_restore_sites();
        return CALL_ORIGINAL(symbol);
    }
    if (session_counts_lines()) {
        unsigned depth = timing_enter(domain, PHASE_AGENT, BY_WRAPPER);
        for (struct domain *each = NULL; (each = domain_after(each));)
            marking_end(each, timing_marking_ns(each));
        fates_after_marking();
        timing_leave(domain, depth);
    }
    timing_continue_as(domain, BY_FINISH_CYCLE, PHASE_SWEEP);
    return CALL_ORIGINAL(symbol);
}

WRAPPER_USING(marking_done, after_marking, SYMBOL_MARKING_DONE)
WRAPPER_USING(rotate_colours, after_marking, SYMBOL_ROTATE_COLOURS)

/* What is left of the section marks each domain's roots. */
WRAPPER(begin_cycle)
{
    struct domain *domain = domain_current();
    if (domain)
        timing_continue_as(domain, BY_STOP_THE_WORLD, PHASE_MARK);
    return CALL_ORIGINAL(SYMBOL_BEGIN_CYCLE);
}

WRAPPER(mark_roots)
{
    return timed_as(PHASE_MARK, SYMBOL_MARK_ROOTS, WRAPPER_ARGUMENTS);
}

WRAPPER(stop_the_world)
{
    struct domain *domain = domain_current();
    if (!domain)
        return CALL_ORIGINAL(SYMBOL_STOP_THE_WORLD);
    enum gc_phase phase = runtime_has_one_domain(this_runtime()) ? PHASE_OTHER : PHASE_SYNC;
    unsigned depth = timing_enter(domain, phase, BY_STOP_THE_WORLD);
    struct pause_facts *facts = timing_facts(domain);
    uint32_t minors_before = facts->minors_joined;
    struct returned result = CALL_ORIGINAL(SYMBOL_STOP_THE_WORLD);
    bool has_led = (int)result.word != 0;
    if (has_led)
        facts->minors_led += facts->minors_joined - minors_before;
    timing_leave(domain, depth);
    return result;
}

/* It spins on attempts to stop the world until the last section's leader has left. */
WRAPPER(empty_minor_heaps)
{
    enum gc_phase phase = runtime_has_one_domain(this_runtime()) ? PHASE_OTHER : PHASE_SYNC;
    return timed_as(phase, SYMBOL_EMPTY_MINOR_HEAPS, WRAPPER_ARGUMENTS);
}

/* Makes one pause of another domain's section and the slice that comes after it. */
__attribute__((noinline)) static struct returned follow_if_asked(WRAPPER_PARAMETERS)
{
    int (*is_interrupt_queued)(void) = this_runtime()->symbols[SYMBOL_INTERRUPTS_QUEUED];
    return session_is_active() && is_interrupt_queued()
               ? timed_as(PHASE_SYNC, SYMBOL_HANDLE_GC_INTERRUPT, WRAPPER_ARGUMENTS)
               : CALL_ORIGINAL(SYMBOL_HANDLE_GC_INTERRUPT);
}

/* It is called at every switch of threads, and seldom because the world has been stopped. */
WRAPPER(handle_gc_interrupt)
{
    return runtime_has_one_domain(this_runtime()) ? CALL_ORIGINAL(SYMBOL_HANDLE_GC_INTERRUPT)
                                                  : follow_if_asked(WRAPPER_ARGUMENTS);
}

void wrappers_for_collector(void *table[SYMBOL_WRAPPED_COUNT])
{
    table[SYMBOL_SWEEP] = sweep;
    table[SYMBOL_FINISH_SWEEPING] = finish_sweeping;
    table[SYMBOL_FINISH_MARKING] = finish_marking;
    table[SYMBOL_MAJOR_SLICE] = major_slice;
    table[SYMBOL_FINISH_CYCLE] = finish_cycle;
    table[SYMBOL_COMPACT] = compact;
    table[SYMBOL_MINOR_HEAP_EMPTIED] = minor_heap_emptied;
    table[SYMBOL_MARKING_DONE] = marking_done;
    table[SYMBOL_ROTATE_COLOURS] = rotate_colours;
    table[SYMBOL_BEGIN_CYCLE] = this_runtime()->layout.marks_roots_late ? NULL : begin_cycle;
    table[SYMBOL_MARK_ROOTS] = mark_roots;
    table[SYMBOL_STOP_THE_WORLD] = stop_the_world;
    table[SYMBOL_EMPTY_MINOR_HEAPS] = empty_minor_heaps;
    table[SYMBOL_HANDLE_GC_INTERRUPT] = handle_gc_interrupt;
    table[SYMBOL_RUN_FINALISERS] = finalisers_run;
}
