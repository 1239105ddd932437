#include "agent/alloc/counters.h"

#include <string.h>

struct counters {
    uint32_t count;
    uint32_t slot_count;                     /* that are in use; 0 until the table first grows */
    uint32_t slots[2 * DOMAIN_MAX_COUNTERS]; /* open-addressed by frame id: position, plus 1 */
    struct counter_notes notes[DOMAIN_MAX_COUNTERS];
};

DOMAIN_LOCAL(struct counters, counters_of)

enum { FEWEST_SLOTS = 1 << 13 };

static uint32_t *find_slot(struct counters *counters, uint32_t frame_id, uint8_t variant)
{
    uint32_t mask = MAX(counters->slot_count, FEWEST_SLOTS) - 1;
    for (uint32_t at = frame_id * 0x9e3779b9U >> 8;; at++) {
        uint32_t *slot = &counters->slots[at & mask];
        if (!*slot || (counters->notes[*slot - 1].frame_id == frame_id &&
                       counters->notes[*slot - 1].variant == variant))
            return slot;
    }
}

/* The table grows in place, so that a short run touches few of its pages. */
static void make_room(struct counters *counters)
{
    uint32_t slot_count = MAX(counters->slot_count, FEWEST_SLOTS);
    if (2 * counters->count <= slot_count)
        return;
    memset(counters->slots, 0, slot_count * sizeof *counters->slots);
    counters->slot_count = 2 * slot_count;
    for (uint32_t i = 0; i < counters->count; i++)
        *find_slot(counters, counters->notes[i].frame_id, counters->notes[i].variant) = i + 1;
}

uint32_t counters_find(struct domain *domain, uint32_t frame_id, uint32_t countdown)
{
    uint8_t variant =
        countdown < COUNTER_OF_PROBES ? 0 : (uint8_t)(countdown - COUNTER_OF_PROBES + 1);
    struct counters *counters = counters_of(domain);
    uint32_t *slot = find_slot(counters, frame_id, variant);
    if (*slot)
        return *slot - 1;
    if (counters->count == DOMAIN_MAX_COUNTERS)
        return NO_COUNTER;

    uint32_t added = counters->count++;
    *slot = added + 1;
    counters->notes[added] = (struct counter_notes){.frame_id = frame_id, .variant = variant};
    make_room(counters);
    domain->shared->counters[added].frame_id = frame_id;

    domain->shared->counters[added].countdown = countdown;
    /* Pairs with the recorder's acquire: it never reads a counter that has no frame yet. */
    atomic_store_explicit(&domain->shared->counter_count, counters->count, memory_order_release);
    return added;
}

struct counter_notes *counters_notes(struct domain *domain, uint32_t counter)
{
    return &counters_of(domain)->notes[counter];
}
