/* Decides how often to sample, and sends the samples. Each weighs the inverse of its probability,
 * so estimates stay unbiased however the rates change. */
#pragma once

#include "runtime/stack.h"
#include "wire/records.h"

struct domain;

struct sampler {
    uint64_t random;
    float thrift; /* widens every gap, while sampling costs more than its budget */
    uint64_t busy_ns, window_start_ns, window_start_cpu_ns, window_cost_ns;
};

struct taken_sample {
    enum sample_kind kind;
    uint64_t weight, unit; /* as in the profile's struct sample */
    uint64_t block_words;
    uint8_t block;    /* which of a combined allocation's */
    uint32_t tally;   /* of its site, or NO_TALLY */
    uintptr_t *value; /* the block, if it can be followed; it need not be filled in yet */
};

void sampler_start(struct domain *domain);

/* The mean number of words between samples of a site in the minor heap. What survives is what
 * costs, so a site is sampled the more, the more of it survives. */
uint32_t sampler_minor_gap_words(const struct domain *domain, uint32_t tally);

/* The same for words that go straight to the major heap, or lie outside the heap. */
uint32_t sampler_direct_gap_words(const struct domain *domain);

void sampler_note_fate(struct domain *domain, uint32_t tally, bool is_promoted);

void sampler_take(struct domain *domain, const struct taken_sample *sample,
                  struct stack_cursor from);

/* The CPU time of a short piece of the agent's work, by the cheaper wall clock. */
uint64_t sampler_cost_since(uint64_t start_ns);
