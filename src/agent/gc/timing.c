#include "agent/gc/timing.h"

#include "agent/cpu/watch.h"
#include "agent/gc/cpu_clock.h"
#include "agent/gc/totals.h"
#include "agent/stacks/stacks.h"

enum { TIMING_MAX_DEPTH = 16 };

struct timing {
    unsigned depth;
    struct {
        uint8_t phase, source;
    } open[TIMING_MAX_DEPTH];
    const void *thread; /* that began the pause */
    uint64_t start_ns, last_edge_ns, last_edge_cpu_ns;
    uint64_t cpu_ns[PHASE_COUNT + 1], agent_wall_ns;
    struct pause_facts facts;
    struct explicit_call explicit_call; /* the last */
};

DOMAIN_LOCAL(struct timing, timing_of)

static THREAD_LOCAL uint64_t thread_pause_cpu_ns;

static void book_elapsed(struct timing *timing)
{
    uint64_t now_ns = host_now_ns(), wall_ns = now_ns - timing->last_edge_ns;
    uint64_t cpu_ns = cpu_clock_ns(now_ns);
    cpu_ns = MAX(cpu_ns, timing->last_edge_cpu_ns);
    uint8_t phase = timing->open[timing->depth - 1].phase;
    timing->cpu_ns[phase] += MIN(cpu_ns - timing->last_edge_cpu_ns, wall_ns);
    timing->agent_wall_ns += phase == PHASE_AGENT ? wall_ns : 0;
    timing->last_edge_ns = now_ns;
    timing->last_edge_cpu_ns = cpu_ns;
}

static void publish_progress(struct pause_progress *out, const struct timing *timing)
{
    if (timing->depth > 0) {
        out->phase = timing->open[timing->depth - 1].phase;
        out->phase_start_ns = timing->last_edge_ns;
        out->phase_start_thread_cpu_ns = timing->last_edge_cpu_ns - cpu_clock_lead_ns();
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            out->phase_cpu_ns[phase] = timing->cpu_ns[phase];
    }
    atomic_store_explicit(&out->start_ns, timing->depth ? timing->start_ns : 0,
                          memory_order_release);
}

static void announce_phase(struct domain *domain)
{
    const struct timing *timing = timing_of(domain);
    domain->is_in_pause = timing->depth > 0;
    publish_progress(&domain->shared->pause, timing);
    watch_note_activity(domain,
                        timing->depth ? timing->open[timing->depth - 1].phase : CPU_IN_PROGRAM);
}

/* 5.0 and 5.1 can switch threads on the way out of a pause, whose CPU clock is then another's. */
static void drop_if_preempted(struct domain *domain)
{
    struct timing *timing = timing_of(domain);
    if (timing->depth > 0 && timing->thread != __builtin_thread_pointer()) {
        timing->depth = 0;
        domain->is_in_pause = false;
        publish_progress(&domain->shared->pause, timing);
        domain->shared->totals.untimed_pauses++;
    }
}

unsigned timing_enter(struct domain *domain, enum gc_phase phase, enum timing_source source)
{
    struct timing *timing = timing_of(domain);
    drop_if_preempted(domain);
    unsigned depth = timing->depth;
    if (depth == TIMING_MAX_DEPTH)
        return depth;
    if (depth > 0) {
        book_elapsed(timing);
    } else {
        *timing = (struct timing){.explicit_call = timing->explicit_call,
                                  .thread = __builtin_thread_pointer()};
        timing->start_ns = timing->last_edge_ns = cpu_clock_begin_pause();
        timing->last_edge_cpu_ns = cpu_clock_ns(timing->start_ns);
    }
    timing->open[depth].phase = (uint8_t)phase;
    timing->open[depth].source = (uint8_t)source;
    timing->depth++;
    announce_phase(domain);
    return depth;
}

static bool is_explicit(struct domain *domain)
{
    uintptr_t pc = timing_of(domain)->explicit_call.pc;
    return pc && pc == stack_of_caller(this_runtime(), domain->state).pc;
}

static enum gc_reason reason_of_own_pause(struct domain *domain)
{
    const struct timing *timing = timing_of(domain);
    enum gc_reason given = timing->facts.has_reason ? timing->facts.reason : REASON_RUNTIME;
    if (is_explicit(domain) || given == REASON_EXPLICIT)
        return REASON_EXPLICIT;
    return timing->facts.has_tried_compacting ? REASON_COMPACTION : given;
}

static void send_pause(struct domain *domain, struct pause_record *record)
{
    const struct pause_facts *facts = &timing_of(domain)->facts;
    record->minor_collections = facts->minors_led;
    record->major_slices = facts->major_slices;
    record->is_follower = !facts->minors_led && !facts->has_forced_cycle &&
                          (facts->minors_joined || !facts->major_slices);
    record->reason = record->is_follower ? REASON_OTHER_DOMAIN : reason_of_own_pause(domain);
    record->has_stack = !record->is_follower && domain->is_running && session_counts_lines();
    if (record->has_stack)
        stacks_walk(domain, stack_of_caller(this_runtime(), domain->state));
    bool is_sent = record->has_stack
                       ? stacks_push(domain, &record->header, &record->stack, sizeof *record)
                       : domain_push(domain, record, sizeof *record, NULL);
    domain->shared->totals.lost_pauses += !is_sent;
}

static void end_pause(struct domain *domain)
{
    const struct timing *timing = timing_of(domain);
    struct domain_totals *totals = &domain->shared->totals;
    for (int phase = 0; phase <= PHASE_AGENT; phase++)
        thread_pause_cpu_ns += timing->cpu_ns[phase];

    atomic_thread_fence(memory_order_release); /* it is no longer shown as open */
    struct pause_record record = {
        .header.type = RECORD_PAUSE,
        .start_ns = timing->start_ns,
        .wall_ns = timing->last_edge_ns - timing->start_ns - timing->agent_wall_ns,
    };
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        totals->phase_cpu_ns[phase] += record.phase_cpu_ns[phase] = timing->cpu_ns[phase];
    totals->stopped_ns += record.wall_ns;
    cpu_clock_end_pause(timing->last_edge_ns - timing->start_ns);

    uint64_t start_ns = host_now_ns(), promoted_before = totals->promoted_words;
    totals_publish(domain, start_ns);
    record.promoted_words = totals->promoted_words - promoted_before;
    causes_end_pause(domain, &record, timing->explicit_call.is_gc_stat && is_explicit(domain));
    send_pause(domain, &record);
    totals->agent_cpu_ns += timing->cpu_ns[PHASE_AGENT] + host_short_work_cpu_ns(start_ns);

    /* A slice zeroes the count that stubs watch, which could hide a C call's words. */
    domain->stubs.major_words_seen = UINTPTR_MAX;
}

void timing_leave(struct domain *domain, unsigned depth)
{
    struct timing *timing = timing_of(domain);
    drop_if_preempted(domain);
    if (depth >= timing->depth)
        return;
    book_elapsed(timing);
    timing->depth = depth;
    announce_phase(domain);
    if (depth == 0)
        end_pause(domain);
}

static bool innermost_is_from(const struct timing *timing, enum timing_source source)
{
    return timing->depth > 0 && timing->open[timing->depth - 1].source == source;
}

void timing_leave_hook(struct domain *domain, enum timing_source source)
{
    if (innermost_is_from(timing_of(domain), source))
        timing_leave(domain, timing_of(domain)->depth - 1);
}

void timing_drop_unended(struct domain *domain)
{
    struct timing *timing = timing_of(domain);
    if (timing->depth == 1 &&
        (innermost_is_from(timing, BY_MINOR_HOOK) || innermost_is_from(timing, BY_SLICE_HOOK))) {
        timing->depth = 0;
        announce_phase(domain);
        domain->shared->totals.untimed_pauses++;
    }
}

void timing_continue_as(struct domain *domain, enum timing_source source, enum gc_phase phase)
{
    struct timing *timing = timing_of(domain);
    if (innermost_is_from(timing, source)) {
        book_elapsed(timing);
        timing->open[timing->depth - 1].phase = (uint8_t)phase;
        announce_phase(domain);
    }
}

void timing_give_reason(struct domain *domain, enum gc_reason reason)
{
    struct pause_facts *facts = &timing_of(domain)->facts;
    if (!facts->has_reason)
        facts->reason = reason;
    facts->has_reason = true;
}

struct pause_facts *timing_facts(struct domain *domain)
{
    return &timing_of(domain)->facts;
}

void timing_note_explicit_call(struct domain *domain, struct explicit_call call)
{
    timing_of(domain)->explicit_call = call;
}

enum gc_cause timing_switch_cause(struct domain *domain, enum gc_cause cause)
{
    const struct timing *timing = timing_of(domain);
    return causes_switch(domain, cause,
                         timing->depth ? timing->open[timing->depth - 1].phase : PHASE_OTHER);
}

uint64_t timing_marking_ns(struct domain *domain)
{
    const struct timing *timing = timing_of(domain);
    const struct domain_totals *totals = &domain->shared->totals;
    uint64_t ns =
        totals->phase_cpu_ns[PHASE_MARK] + (timing->depth ? timing->cpu_ns[PHASE_MARK] : 0);
    for (int cause = 0; cause <= CAUSE_EPHEMERONS; cause++)
        ns -= MIN(ns, totals->causes[cause].major_cpu_ns);
    return ns;
}

uint64_t timing_thread_pause_cpu_ns(void)
{
    return thread_pause_cpu_ns;
}
