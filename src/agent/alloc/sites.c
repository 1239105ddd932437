#include "agent/alloc/sites.h"

#include "agent/alloc/rates.h"
#include "agent/alloc/sampler.h"
#include "agent/cpu/watch.h"
#include "agent/session/random.h"
#include "runtime/block.h"

/* Below the largest countdown, since sites_recount may add to one. */
enum { LONGEST_COUNTDOWN = 30000 };

struct site {
    const struct module *module;
    const struct plan_site *planned;
    uintptr_t loop_resume; /* as in struct loop_place; 0 unless it is running in a copy */
    uint32_t countdown, counter;
};

/* Draws how many executions pass before the next sample. Gaps have no memory, so the rest of one
 * that is too long for a countdown is drawn afresh when that runs out. */
static int32_t draw_gap(struct domain *domain, const struct site *site)
{
    uint32_t mean_words = rates_minor_gap_words(domain, site->counter);
    int32_t gap = random_geometric(&domain->random, (double)mean_words / site->planned->words);
    counters_notes(domain, site->counter)->mean_gap_words =
        gap < LONGEST_COUNTDOWN ? mean_words : 0;
    return MIN(gap, LONGEST_COUNTDOWN);
}

/* Picks one block of a combined allocation, by its size. `lowest` is the first one's header. */
static void pick_block(struct domain *domain, const struct site *site, uintptr_t *lowest,
                       struct taken_sample *sample)
{
    const uint16_t *lengths = plan_block_words(site->module->plan) + site->planned->first_block;
    uint64_t word = random_below(&domain->random, site->planned->words);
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
    bool has_subtracted =
        trampoline_follows_subtraction(&plan_trampolines(site->module->plan)[planned->trampoline]);
    uintptr_t lowest =
        registers->allocation_pointer - (has_subtracted ? 0 : planned->words * sizeof lowest);
    if (lowest < STATE_FIELD(this_runtime(), domain->state, young_limit))
        return false;
    registers->allocation_pointer = lowest;
    registers->next = site->loop_resume ? (const uint8_t *)site->loop_resume
                                        : trampoline_exit(site->module->common);

    struct taken_sample sample = {
        .kind = SAMPLE_MINOR,
        .weight = MAX(counters_notes(domain, site->counter)->mean_gap_words, planned->words),
        .unit = planned->words,
        .counter = site->counter,
    };
    pick_block(domain, site, (uintptr_t *)lowest, &sample);
    uintptr_t pc = module_return_address(site->module, planned);
    char *sp = site->loop_resume ? registers->sp : site_registers_sp(registers);
    sampler_offer(domain, sample, stack_at(this_runtime(), domain->state, pc, sp));
    return true;
}

/* Leaves `planned` NULL if the agent has stood down. */
static struct site identify(const struct module *module, const struct site_registers *registers)
{
    struct site site = {.module = module, .counter = NO_COUNTER};
    uintptr_t next = (uintptr_t)registers->next, patch_end;
    if (registers->next >= module->loops) {
        struct loop_place place = loop_copy_place((const void *)loop_copy_holding(next), next);
        patch_end = place.patch_end;
        site.loop_resume = place.resume;
        site.countdown = plan_loop_countdown(
            module->plan, (size_t)(registers->next - module->loops) / LOOP_COPY_BYTES);
    } else {
        patch_end = site_registers_patch_end(registers);
        site.countdown = countdown_of(patch_end, module->code_start);
    }
    site.countdown += module->first_countdown;
    site.planned = session_is_active() ? module_find_site(module, patch_end) : NULL;
    return site;
}

/* A site has run for the first time, or is due for a sample. */
void stubs_on_countdown(void *self, struct site_registers *registers)
{
    struct domain *domain = self;
    const struct module *module = modules_find_generated((uintptr_t)registers->next);
    if (!module)
        return;
    struct site site = identify(module, registers);
    _Atomic countdown_value *countdown = &domain->shared->countdowns[site.countdown];
    if (site.planned)
        site.counter = counters_find(domain, module->plan->first_frame_id + site.planned->frame,
                                     site.countdown + 1);
    if (site.counter == NO_COUNTER) {
        atomic_store_explicit(countdown, LONGEST_COUNTDOWN, memory_order_relaxed);
        return;
    }

    /* After an attach, this is the first sign of a busy thread. */
    watch_note_activity(domain, CPU_IN_PROGRAM);
    struct site_counter *counter = &domain->shared->counters[site.counter];
    counter->lone_block_words = site.planned->block_count == 1 ? site.planned->words : 0;
    bool is_undrawn = counters_notes(domain, site.counter)->mean_gap_words == 0;
    int32_t gap = is_undrawn ? draw_gap(domain, &site) - 1 : -1;
    if (gap < 0) /* this run is the sample or, if the heap is full, the next */
        gap = allocate_and_sample(domain, &site, registers) ? draw_gap(domain, &site) : 0;
    counter_arm(counter, countdown, (countdown_value)gap);
}

void sites_recount(struct domain *domain, struct known_frame site, int change)
{
    if (!site.frame || !site.frame->site || !site.module->is_patched)
        return;
    const struct plan *plan = site.module->plan;
    const struct plan_site *planned = &plan_sites(plan)[site.frame->site - 1];
    uint32_t countdown = plan_site_countdown(plan, planned);
    domain->shared->countdowns[site.module->first_countdown + countdown] -= (countdown_value)change;
}
