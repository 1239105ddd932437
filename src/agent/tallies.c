#include "agent/tallies.h"

#include "agent/domain.h"

#include <string.h>

enum { FEWEST_SLOTS = 1 << 13 };

static uint32_t *find_slot(struct tallies *tallies, uint32_t frame_id)
{
    uint32_t mask = MAX(tallies->slot_count, FEWEST_SLOTS) - 1;
    for (uint32_t at = frame_id * 0x9e3779b9U >> 8;; at++) {
        uint32_t *slot = &tallies->slots[at & mask];
        if (!*slot || tallies->notes[*slot - 1].frame_id == frame_id)
            return slot;
    }
}

/* The table grows in place, so that a short run touches few of its pages. */
static void make_room(struct tallies *tallies)
{
    uint32_t slot_count = MAX(tallies->slot_count, FEWEST_SLOTS);
    if (2 * tallies->count <= slot_count)
        return;
    memset(tallies->slots, 0, slot_count * sizeof *tallies->slots);
    tallies->slot_count = 2 * slot_count;
    for (uint32_t i = 0; i < tallies->count; i++)
        *find_slot(tallies, tallies->notes[i].frame_id) = i + 1;
}

uint32_t tallies_find(struct domain *domain, uint32_t frame_id, uint32_t countdown)
{
    struct tallies *tallies = &domain->measures.tallies;
    uint32_t *slot = find_slot(tallies, frame_id);
    if (*slot)
        return *slot - 1;
    if (tallies->count == DOMAIN_MAX_TALLIES)
        return NO_TALLY;

    uint32_t added = tallies->count++;
    *slot = added + 1;
    tallies->notes[added] = (struct tally_notes){.frame_id = frame_id};
    make_room(tallies);
    domain->shared->tallies[added].frame_id = frame_id;
    domain->shared->tallies[added].countdown = countdown;
    /* Pairs with the recorder's acquire: it never reads a tally that has no frame yet. */
    atomic_store_explicit(&domain->shared->tally_count, tallies->count, memory_order_release);
    return added;
}
