#include "probes.h"

#include "alarms.h"
#include "timer.h"
#include "wrap.h"

#include <caml/mlvalues.h>
#include <caml/version.h>

#include <caml/major_gc.h>

#if OCAML_VERSION_MAJOR < 5
#include <caml/compact.h>
#include <caml/finalise.h>
#include <caml/roots.h>
#else
#include <caml/domain.h>
#include <caml/minor_gc.h>
#include <caml/shared_heap.h>
#endif

static void enter(enum phase phase);
static void enter_own_pause(enum phase phase);
static enum phase major_phase(void);

static void leave(void)
{
    /* The runtime follows a minor collection with a slice that is due, in the same breath. */
    if (Caml_state->requested_major_slice)
        gcblame_timer_prolong_pause();
    gcblame_timer_leave();
}

#if OCAML_VERSION_MAJOR < 5

static void enter(enum phase phase)
{
    gcblame_timer_enter(phase);
    gcblame_timer_claim_pause();
}

static void enter_own_pause(enum phase phase)
{
    enter(phase);
}

static enum phase major_phase(void)
{
    return caml_gc_phase == Phase_sweep ? PHASE_SWEEP : PHASE_MARK;
}

WRAP(caml_darken_all_roots_start);
void wrap_caml_darken_all_roots_start(void)
{
    gcblame_alarms_note_cycle_start();
    real_caml_darken_all_roots_start();
}

WRAP(caml_final_update_clean_phase);
void wrap_caml_final_update_clean_phase(void)
{
    real_caml_final_update_clean_phase();
    gcblame_timer_switch(PHASE_SWEEP);
}

WRAP(caml_compact_heap);
void wrap_caml_compact_heap(intnat policy)
{
    enter(PHASE_COMPACT);
    real_caml_compact_heap(policy);
    leave();
}

/* This one calls caml_compact_heap within its own file, and last of all. */
WRAP(caml_compact_heap_maybe);
#if OCAML_VERSION < 41300
void wrap_caml_compact_heap_maybe(void)
#else
void wrap_caml_compact_heap_maybe(double previous_overhead)
#endif
{
    intnat compactions = Caml_state->stat_compactions;
    enter(PHASE_SWEEP);
#if OCAML_VERSION < 41300
    real_caml_compact_heap_maybe();
#else
    real_caml_compact_heap_maybe(previous_overhead);
#endif
    if (Caml_state->stat_compactions != compactions)
        gcblame_timer_relabel(PHASE_COMPACT);
    leave();
}

#else

/* A blocked domain's backup thread joins stop-the-world sections by calls within domain.c, which
 * cannot be wrapped. It does nothing else, so all its time between two hooks is synchronisation. */
static void enter(enum phase phase)
{
    bool is_outermost = !gcblame_timer_is_inside();
    if (is_outermost && caml_bt_is_self())
        gcblame_timer_book_gap(PHASE_SYNC);
    gcblame_timer_enter(phase);
}

static void enter_own_pause(enum phase phase)
{
    if (!gcblame_timer_is_inside() && !caml_bt_is_self())
        gcblame_timer_claim_pause();
    enter(phase);
}

static enum phase major_phase(void)
{
    return PHASE_MARK; /* less the calls to caml_sweep */
}

static enum phase stop_the_world_phase(void)
{
    return caml_domain_alone() ? PHASE_OTHER : PHASE_SYNC;
}

/* A domain that fails to become the leader takes part in the leader's section instead. */
static int leave_stop_the_world(int has_led)
{
    if (has_led)
        gcblame_timer_claim_pause();
    leave();
    return has_led;
}

typedef void section_handler(caml_domain_state *, void *, int, caml_domain_state **);
#if OCAML_VERSION < 50300
typedef void spin_work(caml_domain_state *, void *);
#else
typedef int spin_work(caml_domain_state *, void *);
#endif
#if OCAML_VERSION < 50500
typedef void leader_setup(caml_domain_state *);
#else
typedef void leader_setup(caml_domain_state *, void *);
#endif

WRAP(caml_try_run_on_all_domains_with_spin_work);
int wrap_caml_try_run_on_all_domains_with_spin_work(
#if OCAML_VERSION >= 50100
    int sync,
#endif
    section_handler *handler, void *data, leader_setup *setup, spin_work *work, void *work_data)
{
    enter(stop_the_world_phase());
    return leave_stop_the_world(real_caml_try_run_on_all_domains_with_spin_work(
#if OCAML_VERSION >= 50100
        sync,
#endif
        handler, data, setup, work, work_data));
}

WRAP(caml_try_run_on_all_domains);
int wrap_caml_try_run_on_all_domains(section_handler *handler, void *data, leader_setup *setup)
{
    enter(stop_the_world_phase());
    return leave_stop_the_world(real_caml_try_run_on_all_domains(handler, data, setup));
}

/* It spins on attempts to stop the world until the last section's leader has left. */
WRAP(caml_empty_minor_heaps_once);
void wrap_caml_empty_minor_heaps_once(void)
{
    enter(stop_the_world_phase());
    real_caml_empty_minor_heaps_once();
    leave();
}

WRAP(caml_handle_gc_interrupt);
void wrap_caml_handle_gc_interrupt(void)
{
    bool is_summoned = caml_incoming_interrupts_queued();
    if (is_summoned)
        enter(PHASE_SYNC);
    real_caml_handle_gc_interrupt();
    if (is_summoned)
        leave();
}

WRAP(caml_sweep);
intnat wrap_caml_sweep(struct caml_heap_state *heap, intnat work)
{
    enter(PHASE_SWEEP);
    intnat left = real_caml_sweep(heap, work);
    leave();
    return left;
}

WRAP(caml_finish_sweeping);
void wrap_caml_finish_sweeping(void)
{
    enter_own_pause(PHASE_SWEEP);
    real_caml_finish_sweeping();
    leave();
}

WRAP(caml_finish_marking);
void wrap_caml_finish_marking(void)
{
    enter_own_pause(PHASE_MARK);
    real_caml_finish_marking();
    leave();
}

/* Every domain calls this as a cycle starts. Before 5.5 it then marks its roots. */
WRAP(caml_cycle_heap);
void wrap_caml_cycle_heap(struct caml_heap_state *heap)
{
    gcblame_alarms_note_cycle_start();
    real_caml_cycle_heap(heap);
    gcblame_timer_switch(PHASE_MARK);
}

#if OCAML_VERSION >= 50500
/* Inside a minor collection. */
WRAP(caml_mark_roots_stw);
void wrap_caml_mark_roots_stw(int count, caml_domain_state **domains)
{
    enter(PHASE_MARK);
    real_caml_mark_roots_stw(count, domains);
    leave();
}
#endif

#if OCAML_VERSION >= 50200
WRAP(caml_compact_heap);
void wrap_caml_compact_heap(caml_domain_state *domain, int count, caml_domain_state **domains)
{
    enter(PHASE_COMPACT);
    real_caml_compact_heap(domain, count, domains);
    leave();
}
#endif

#endif

/* On OCaml 5 the slice's hooks leave out its pacing, and the end of the cycle. */
WRAP(caml_major_collection_slice);
void wrap_caml_major_collection_slice(intnat work)
{
    enter_own_pause(PHASE_OTHER);
    real_caml_major_collection_slice(work);
    leave();
}

WRAP(caml_finish_major_cycle);
#if OCAML_VERSION < 50200
void wrap_caml_finish_major_cycle(void)
{
    enter_own_pause(major_phase());
    real_caml_finish_major_cycle();
    leave();
}
#else
void wrap_caml_finish_major_cycle(int compacts)
{
    enter_own_pause(major_phase());
    real_caml_finish_major_cycle(compacts);
    leave();
}
#endif

/* Whoever held a hook before is called outside the time that is measured. */
static caml_timing_hook chained_minor_begin, chained_minor_end;
static caml_timing_hook chained_slice_begin, chained_slice_end;

static void call(caml_timing_hook hook)
{
    if (hook)
        hook();
}

static void on_minor_begin(void)
{
    call(chained_minor_begin);
    enter(PHASE_MINOR);
}

static void on_minor_end(void)
{
    leave();
    call(chained_minor_end);
}

static void on_slice_begin(void)
{
    call(chained_slice_begin);
    enter(major_phase());
}

static void on_slice_end(void)
{
    leave();
    call(chained_slice_end);
}

void gcblame_probes_install(void)
{
    chained_minor_begin = caml_minor_gc_begin_hook;
    chained_minor_end = caml_minor_gc_end_hook;
    chained_slice_begin = caml_major_slice_begin_hook;
    chained_slice_end = caml_major_slice_end_hook;
    caml_minor_gc_begin_hook = on_minor_begin;
    caml_minor_gc_end_hook = on_minor_end;
    caml_major_slice_begin_hook = on_slice_begin;
    caml_major_slice_end_hook = on_slice_end;
}
