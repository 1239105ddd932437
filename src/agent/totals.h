/* Publishes the runtime's own counters, which everything else is reconciled with. */
#pragma once

#include "runtime/state.h"

struct domain;

struct totals {
    /* Added to the runtime's counts: less what came before profiling, plus ended domains'. */
    struct word_counts offset;
    uint64_t heap_words;
    uint64_t slow_figures_ns; /* when those that cost a system call or a lock were last read */
    uint64_t ring_read_bytes, ring_read_ns; /* the recorder's last sign of life */
    uint64_t own_minors_before;             /* where each domain counts them for itself */
    bool is_self_checked, has_ended;
};

/* The agent's own CPU time before the runtime started. */
void totals_note_start_up(uint64_t cpu_ns);

/* Leaves out all that the process has done so far. The runtime must be in a call to C. */
void totals_start_from_now(struct domain *domain);

/* Never in the midst of a collection. Stands down if the recorder has gone. */
void totals_publish(struct domain *domain, uint64_t now_ns);

/* Before exit or exec. */
void totals_publish_last(struct domain *domain);

/* These two take no lock, and may be called on any thread while the world is stopped. */
void totals_publish_levels(struct domain *domain, struct heap_size heap, uint64_t now_ns);
void totals_publish_parting(struct domain *domain);

/* Just before the runtime zeroes the counters of a domain that has ended. */
void totals_end_domain(struct domain *domain);
