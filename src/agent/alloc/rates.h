/* Decides how often to sample. Each sample weighs the inverse of its probability, so estimates stay
 * unbiased however the rates change. */
#pragma once

#include "agent/alloc/counters.h"

/* The mean number of words between samples of a site in the minor heap. What survives is what
 * costs, so a site is sampled the more, the more of it survives. */
uint32_t rates_minor_gap_words(struct domain *domain, uint32_t counter);

/* The same for words that go straight to the major heap, or lie outside the heap. */
uint32_t rates_direct_gap_words(struct domain *domain);

void rates_note_fate(struct domain *domain, uint32_t counter, bool is_promoted);

/* A sample that began at `now_ns` has cost this much. */
void rates_note_cost(struct domain *domain, uint64_t now_ns, uint64_t cost_ns);
