/* Sends a sampled block with its stack, and has it followed. */
#pragma once

#include "agent/domain/domain.h"
#include "runtime/stack.h"

struct taken_sample {
    enum sample_kind kind;
    uint64_t weight, unit; /* as in the profile's struct sample */
    uint64_t block_words;
    uint8_t block;    /* which of a combined allocation's */
    uint32_t counter; /* of its site, or NO_COUNTER */
    uintptr_t *value; /* the block, if it can be followed; it need not be filled in yet */
};

/* For a probe: see rates.h. Whether it becomes a sample is decided here. */
void sampler_offer(struct domain *domain, struct taken_sample probe, struct stack_cursor from);
