/* Decides how often to sample, in two steps. A probe is cheap: it learns only where a word was
 * allocated. Some probes go on to take the stack and follow the block, which is a sample. Each
 * weighs the inverse of its probability, so estimates stay unbiased however the rates change.
 *
 * No rate depends on what earlier stacks have cost, so a dear stage of a program does not starve
 * the next one. */
#pragma once

#include "agent/alloc/counters.h"
#include "runtime/stack.h"

/* The mean number of words between probes, wherever they are allocated. */
uint32_t rates_probe_gap_words(struct domain *domain);

/* The same for one site in the minor heap, which is probed the more, the more of it survives. */
uint32_t rates_minor_gap_words(struct domain *domain, uint32_t counter);

/* The same for words that go straight to the major heap, or lie outside the heap. */
uint32_t rates_direct_gap_words(struct domain *domain);

/* For a probe that stands for so many words, of a site in the minor heap or with NO_COUNTER: the
 * mean number of words between samples of its like. Call it once for each probe. */
uint64_t rates_sample_gap_words(struct domain *domain, uint32_t counter, uint64_t words,
                                struct stack_cursor from);

void rates_note_fate(struct domain *domain, uint32_t counter, bool is_promoted);
