/* Finds a frame's counter in shared memory, and what the agent keeps beside it in private. */
#pragma once

#include "agent/domain/domain.h"

struct counter_notes {
    uint32_t frame_id;
    uint32_t mean_gap_words; /* that the site's countdown was drawn with; 0 if no sample ends it */
    float survival;          /* the share of its recent samples that were promoted */
    uint8_t judged_samples, block;
};

enum { NO_COUNTER = DOMAIN_MAX_COUNTERS };

/* As in struct site_counter. */
struct counted_site {
    uint32_t frame_id;
    uint8_t block;
    uint32_t countdown;
};

/* The position of its counter, added at first use; NO_COUNTER at the limit. */
uint32_t counters_find(struct domain *domain, struct counted_site site);

struct counter_notes *counters_notes(struct domain *domain, uint32_t counter);
