/* Follows sampled blocks until they die, without keeping any alive: the collector never sees these
 * pointers, except to move them in a compaction. */
#pragma once

#include "agent/domain/domain.h"

struct followed_block {
    uintptr_t *value;
    uint64_t weight;
    uint32_t counter;
    uint8_t kind;
};

/* The name that fates_watch will give the next block, or NOT_WATCHED if there is no room. */
uint32_t fates_next_watch(struct domain *domain);
void fates_watch(struct domain *domain, struct followed_block block, bool is_young);

bool fates_await_minor_collection(struct domain *domain);

/* Its continuation still names the fiber, which runs on. */
void fates_note_unhandled_effect(struct domain *domain);

void fates_before_minor_collection(struct domain *domain);

/* Once every domain has finished promoting, and before this one allocates again. */
void fates_after_minor_collection(struct domain *domain);

/* When the addresses of young blocks can no longer be trusted. */
void fates_forget_young(struct domain *domain);

struct chosen_block {
    const uintptr_t *value; /* good until this cycle's census */
    uint32_t watch;
};

/* Picks at most `count` of the blocks that this cycle began with, each for as many words. */
uint32_t fates_choose(struct domain *domain, struct chosen_block *out, uint32_t count);

/* For all domains, once marking is done and with the world stopped. */
void fates_after_marking(void);

/* During a compaction, hands each pointer of all domains to `update` once. */
void fates_move(void (*update)(void *context, uintptr_t **pointer), void *context);

/* After it, forgets the blocks if the runtime never asked for them to be moved. */
void fates_after_compaction(void);
