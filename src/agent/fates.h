/* Follows sampled blocks until they die, without keeping any alive: the collector never sees these
 * pointers, except to move them in a compaction. */
#pragma once

#include "agent/sampler.h"

struct watch {
    uintptr_t *value;
    uint64_t weight;
    uint32_t tally;
    uint8_t kind;
    uint8_t halvings;
    bool is_born_marked; /* it came after the cycle began, so its colour says nothing yet */
    bool has_been_judged;
};

struct fates {
    uint32_t young_count, major_count, free_count, used_count;
    _Atomic uint64_t moved_in_cycle;
    /* Positions in `watches`. */
    uint16_t young[DOMAIN_MAX_WATCHED], major[DOMAIN_MAX_WATCHED], free[DOMAIN_MAX_WATCHED];
    struct watch watches[DOMAIN_MAX_WATCHED];
    union {
        struct fate_item fates[DOMAIN_MAX_WATCHED];
        struct census_item census[DOMAIN_MAX_WATCHED];
    } outgoing;
};

/* The name that fates_watch will give the next block, or NOT_WATCHED if there is no room. */
uint32_t fates_next_watch(struct domain *domain);
void fates_watch(struct domain *domain, const struct taken_sample *sample, bool is_young);

/* Once every domain has finished promoting, and before this one allocates again. */
void fates_after_minor_collection(struct domain *domain);

/* When the addresses of young blocks can no longer be trusted. */
void fates_forget_young(struct domain *domain);

/* For all domains, once marking is done and with the world stopped. */
void fates_after_marking(void);

/* During a compaction, hands each pointer of all domains to `update` once. */
void fates_move(void (*update)(void *context, uintptr_t **pointer), void *context);

/* After it, forgets the blocks if the runtime never asked for them to be moved. */
void fates_after_compaction(void);
