/* Publishes the runtime's own counters, which everything else is reconciled with. */
#pragma once

#include "agent/domain/domain.h"

/* The agent's own CPU time before the runtime started. */
void totals_note_start_up(uint64_t cpu_ns);

/* Leaves out all that the process has done so far, and returns the runtime's words as of now. */
struct word_counts totals_start_from_now(struct domain *domain);

/* Until a minor collection ends, the runtime counts what it has promoted as direct words. It can
 * wait for a lock meanwhile, and the recorder may come or leave just then. The second returns the
 * runtime's words as of now. */
void totals_begin_promotion(struct domain *domain);
struct word_counts totals_end_promotion(struct domain *domain);

/* Never in the midst of a collection. Stands down if the recorder has gone. */
void totals_publish(struct domain *domain, uint64_t now_ns);

/* Before exit or exec. */
void totals_publish_last(struct domain *domain);

/* These two take no lock, and may be called on any thread while the world is stopped. */
void totals_publish_levels(struct domain *domain, struct heap_size heap, uint64_t now_ns);
void totals_publish_parting(struct domain *domain);

/* Leaves out what a new domain has inherited in its counters, and returns that. */
struct word_counts totals_begin_domain(struct domain *domain);

/* For a domain that has ended. The next one in its place starts from zeros, or else is begun. */
void totals_end_domain(struct domain *domain);

/* For a domain that enters OCaml code: its totals are not the last after all. */
void totals_reopen(struct domain *domain);

/* The size of the major heap when it was last published. */
uint64_t totals_heap_words(struct domain *domain);
