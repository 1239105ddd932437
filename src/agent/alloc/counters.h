/* Finds a frame's counter in shared memory, and what the agent keeps beside it in private. */
#pragma once

#include "agent/domain/domain.h"

struct counter_notes {
    uint32_t frame_id;
    uint32_t mean_gap_words; /* that the site's countdown was drawn with; 0 if no sample ends it */
    float survival;          /* the share of its recent samples that were promoted */
    uint8_t judged_samples;
    uint8_t variant; /* tells the counters of one frame apart */
};

enum { NO_COUNTER = DOMAIN_MAX_COUNTERS };

/* The position of a counter, added at first use; NO_COUNTER at the limit. The arguments are as in
 * struct site_counter. */
uint32_t counters_find(struct domain *domain, uint32_t frame_id, uint32_t countdown);

struct counter_notes *counters_notes(struct domain *domain, uint32_t counter);
