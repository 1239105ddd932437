/* Times the collector. Phases nest, and time goes to the innermost. A pause is one outermost phase.
 */
#pragma once

#include "agent/gc/causes.h"

/* The agent's own work inside a pause, which is not the collector's. */
#define PHASE_AGENT PHASE_COUNT

/* Who entered a phase. */
enum timing_source { BY_WRAPPER, BY_STOP_THE_WORLD, BY_FINISH_CYCLE, BY_MINOR_HOOK, BY_SLICE_HOOK };

/* What the wrappers learn about the pause in progress. */
struct pause_facts {
    bool has_reason, has_forced_cycle, has_tried_compacting;
    enum gc_reason reason;
    uint32_t minors_joined, minors_led, major_slices;
};

/* Returns the depth to give timing_leave, which also ends any phase left open inside. */
unsigned timing_enter(struct domain *domain, enum gc_phase phase, enum timing_source source);
void timing_leave(struct domain *domain, unsigned depth);

/* For hooks, which may come unpaired: ends the innermost phase if `source` entered it. */
void timing_leave_hook(struct domain *domain, enum timing_source source);

/* Forgets a pause that a hook began and none ended, because the program replaced that hook. */
void timing_drop_unended(struct domain *domain);

/* If `source` entered the innermost phase, books the rest of it as `phase`. */
void timing_continue_as(struct domain *domain, enum timing_source source, enum gc_phase phase);

/* The first reason given for a pause stands. */
void timing_give_reason(struct domain *domain, enum gc_reason reason);

struct pause_facts *timing_facts(struct domain *domain);

/* A call to a Gc function that may collect: a pause with this caller is explicit. */
struct explicit_call {
    uintptr_t pc; /* the return address; 0 for none */
    bool is_gc_stat;
};

void timing_note_explicit_call(struct domain *domain, struct explicit_call call);

/* causes_switch, in the innermost phase. */
enum gc_cause timing_switch_cause(struct domain *domain, enum gc_cause cause);

/* The time that the domain has spent on marking blocks, as of its last change of phase. */
uint64_t timing_marking_ns(struct domain *domain);

/* All the CPU time that the calling thread has spent in pauses. */
uint64_t timing_thread_pause_cpu_ns(void);
