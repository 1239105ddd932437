/* Finds a frame's tally in shared memory, and what the agent keeps beside it in private. */
#pragma once

#include "wire/shared.h"

struct domain;

struct tally_notes {
    uint32_t frame_id;
    uint32_t mean_gap_words; /* that the site's countdown was drawn with; 0 if no sample ends it */
    float survival;          /* the share of its recent samples that were promoted */
    uint32_t judged_samples;
};

struct tallies {
    uint32_t count;
    uint32_t slot_count;                    /* that are in use; 0 until the table first grows */
    uint32_t slots[2 * DOMAIN_MAX_TALLIES]; /* open-addressed by frame id: position, plus 1 */
    struct tally_notes notes[DOMAIN_MAX_TALLIES];
};

enum { NO_TALLY = DOMAIN_MAX_TALLIES };

/* The position of the frame's tally, added at first use; NO_TALLY at the limit.
 * `countdown` is as in struct tally. */
uint32_t tallies_find(struct domain *domain, uint32_t frame_id, uint32_t countdown);
