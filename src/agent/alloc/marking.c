#include "agent/alloc/marking.h"

#include "agent/alloc/fates.h"
#include "runtime/block.h"

/* Together these keep the looking under 1% of the time that marking takes. */
enum {
    MOST_BLOCKS = 256,
    FEWEST_BLOCKS = 16,
    NS_PER_BLOCK = 50000,
    STEPS = 24,
    CYCLES_PER_TIMED = 4
};

struct marking {
    uint64_t cycles, cycle_start_ns, last_cycle_ns;
    bool has_chosen;
    uint64_t chosen_in_cycle; /* the runtime's number: in any other, the blocks may be gone */
    uint64_t step_start_ns, looked_at_ns;
    uint32_t count;
    struct chosen_block unmarked[MOST_BLOCKS];
};

DOMAIN_LOCAL(struct marking, marking_of)

static uint64_t cycle_number(struct domain *domain)
{
    return runtime_collections(this_runtime(), domain->state).major_cycles;
}

static bool can_be_marking(void)
{
    return !this_runtime()->layout.has_gc_phase || runtime_is_marking(this_runtime());
}

bool marking_is_due(struct domain *domain, uint64_t now_ns)
{
    const struct marking *marking = marking_of(domain);
    if (marking->has_chosen)
        return marking->count && now_ns >= marking->looked_at_ns + marking->last_cycle_ns / STEPS &&
               can_be_marking();
    return marking->last_cycle_ns >= (uint64_t)FEWEST_BLOCKS * NS_PER_BLOCK &&
           (marking->cycles < 2ULL * CYCLES_PER_TIMED || marking->cycles % CYCLES_PER_TIMED == 0) &&
           can_be_marking();
}

static void look(struct domain *domain, uint64_t now_ns)
{
    struct marking *marking = marking_of(domain);
    if (marking->chosen_in_cycle != cycle_number(domain))
        marking->count = 0;
    for (uint32_t i = 0; i < marking->count; i++)
        __builtin_prefetch(marking->unmarked[i].value - 1);
    uint32_t marked[MOST_BLOCKS], kept = 0;
    struct marking_record record = {.header.type = RECORD_MARKING};
    for (uint32_t i = 0; i < marking->count; i++) {
        if (block_is_marked(this_runtime(), marking->unmarked[i].value))
            marked[record.header.item_count++] = marking->unmarked[i].watch;
        else
            marking->unmarked[kept++] = marking->unmarked[i];
    }
    marking->count = kept;
    marking->looked_at_ns = now_ns;
    if (!record.header.item_count || now_ns <= marking->step_start_ns)
        return;
    record.ns_each = (now_ns - marking->step_start_ns) / record.header.item_count;
    marking->step_start_ns = now_ns;
    domain->shared->totals.lost_fates += !domain_push(domain, &record, sizeof record, marked);
}

void marking_step(struct domain *domain, uint64_t now_ns)
{
    struct marking *marking = marking_of(domain);
    if (!marking->has_chosen) {
        marking->has_chosen = true;
        marking->chosen_in_cycle = cycle_number(domain);
        marking->step_start_ns = now_ns;
        marking->count =
            fates_choose(domain, marking->unmarked,
                         (uint32_t)MIN(marking->last_cycle_ns / NS_PER_BLOCK, MOST_BLOCKS));
    }
    look(domain, now_ns);
}

void marking_end(struct domain *domain, uint64_t now_ns)
{
    struct marking *marking = marking_of(domain);
    if (marking->count)
        look(domain, now_ns);
    marking->count = 0;
    marking->has_chosen = false;
    marking->cycles++;
    marking->last_cycle_ns = now_ns - MIN(now_ns, marking->cycle_start_ns);
    marking->cycle_start_ns = now_ns;
}
