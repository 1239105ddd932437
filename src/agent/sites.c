#include "agent/sites.h"

#include "agent/modules.h"
#include "agent/random.h"
#include "runtime/block.h"
#include "x86_64/trampoline.h"

struct site {
    const struct module *module;
    const struct plan_site *planned;
    uint32_t tally;
};

/* Draws how many executions pass before the next sample. */
static int32_t draw_gap(struct domain *domain, const struct site *site)
{
    uint32_t mean_words = sampler_minor_gap_words(domain, site->tally);
    domain->measures.tallies.notes[site->tally].mean_gap_words = mean_words;
    return random_geometric(&domain->measures.sampler.random,
                            (double)site->planned->words / mean_words);
}

/* Picks one block of a combined allocation, by its size. `lowest` is the first one's header. */
static void pick_block(struct domain *domain, const struct site *site, uintptr_t *lowest,
                       struct taken_sample *sample)
{
    const uint16_t *lengths = plan_block_words(site->module->plan) + site->planned->first_block;
    uint64_t word = random_below(&domain->measures.sampler.random, site->planned->words);
    for (; word >= lengths[sample->block]; sample->block++) {
        word -= lengths[sample->block];
        lowest += lengths[sample->block];
    }
    sample->block_words = lengths[sample->block];
    sample->value = lowest + 1;
    /* A failed bounds check can leave the block unwritten, and an old 0 would read as promoted. */
    *lowest = header_of_raw_block(sample->block_words);
}

/* Does the site's allocation here, since only then is the block's address certain. Returns false
 * if the minor heap is full, and the site must go its own way. */
static bool allocate_and_sample(struct domain *domain, const struct site *site,
                                struct site_registers *registers)
{
    const struct plan_site *planned = site->planned;
    uintptr_t lowest =
        registers->allocation_pointer -
        (planned->form == SITE_SUBTRACT_AND_CALL ? 0 : planned->words * sizeof lowest);
    if (lowest < STATE_FIELD(&agent.runtime, domain->state, young_limit))
        return false;
    registers->allocation_pointer = lowest;
    registers->next =
        (const uint8_t *)trampoline_exit(site->module->trampolines, planned, site->module->bias);

    struct taken_sample sample = {
        .kind = SAMPLE_MINOR,
        .weight = MAX(domain->measures.tallies.notes[site->tally].mean_gap_words, planned->words),
        .unit = planned->words,
        .tally = site->tally,
    };
    pick_block(domain, site, (uintptr_t *)lowest, &sample);
    uintptr_t pc =
        site->module->bias + plan_frames(site->module->plan)[planned->frame].return_address;
    char *sp = registers->sp + (planned->form == SITE_INLINE ? 0 : RETURN_ADDRESS_BYTES);
    sampler_take(domain, &sample, stack_at(&agent.runtime, domain->state, pc, sp));
    return true;
}

void sites_on_countdown(struct domain *domain, struct site_registers *registers)
{
    uint32_t position = domain_countdown_at(trampoline_countdown_offset(registers->next));
    _Atomic int32_t *countdown = &domain->shared->countdowns[position];
    struct site site = {.module = modules_find_countdown(position), .tally = NO_TALLY};
    const struct plan *plan = site.module->plan;
    site.planned = &plan_sites(plan)[position - site.module->first_countdown];
    if (agent.is_active)
        site.tally = tallies_find(domain, plan->first_frame_id + site.planned->frame, position + 1);
    if (site.tally == NO_TALLY) {
        atomic_store_explicit(countdown, INT32_MAX, memory_order_relaxed);
        return;
    }

    if (agent.watches_threads) /* after an attach, this is the first sign of a busy thread */
        threads_note_activity(domain, CPU_IN_PROGRAM);
    bool is_first_run = domain->measures.tallies.notes[site.tally].mean_gap_words == 0;
    int32_t gap = is_first_run ? draw_gap(domain, &site) - 1 : -1;
    if (gap < 0) /* this run is the sample or, if the heap is full, the next */
        gap = allocate_and_sample(domain, &site, registers) ? draw_gap(domain, &site) : 0;
    tally_arm(&domain->shared->tallies[site.tally], countdown, gap);
}

void sites_recount(struct domain *domain, struct known_frame site, int change)
{
    if (site.frame && site.frame->site && site.module->is_patched)
        domain->shared->countdowns[site.module->first_countdown + site.frame->site - 1] -= change;
}
