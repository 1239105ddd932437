#include "agent/tallies.h"

#include "agent/domain.h"

uint32_t tallies_find(struct domain *domain, uint32_t frame_id, uint32_t countdown)
{
    struct tallies *tallies = &domain->measures.tallies;
    uint32_t at = frame_id % COUNT_OF(tallies->slots);
    for (; tallies->slots[at]; at = (at + 1) % COUNT_OF(tallies->slots))
        if (tallies->notes[tallies->slots[at] - 1].frame_id == frame_id)
            return tallies->slots[at] - 1;
    if (tallies->count == DOMAIN_MAX_TALLIES)
        return NO_TALLY;

    uint32_t added = tallies->count++;
    tallies->slots[at] = added + 1;
    tallies->notes[added] = (struct tally_notes){.frame_id = frame_id};
    domain->shared->tallies[added].frame_id = frame_id;
    domain->shared->tallies[added].countdown = countdown;
    /* Pairs with the recorder's acquire: it never reads a tally that has no frame yet. */
    atomic_store_explicit(&domain->shared->tally_count, tallies->count, memory_order_release);
    return added;
}
