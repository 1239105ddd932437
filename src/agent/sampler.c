#include "agent/sampler.h"

#include "agent/domain.h"
#include "agent/random.h"
#include "runtime/block.h"

enum { MAX_GAP_WORDS = 1 << 26, SURVIVAL_MEMORY_SAMPLES = 32 };

/* A site that has never been sampled counts as this many samples of this survival. */
static const float prior_samples = 2, prior_survival = 0.1F;

/* Sampling may take this share of the time that a domain is busy. One that has been so for longer
 * than `generous_ns` has samples enough, and its budget falls with that time, down to the floor. */
static const float budget = 0.005F, budget_floor = 0.001F;
static const uint64_t generous_ns = 4 * NS_PER_S, window_ns = 20 * NS_PER_MS;

void sampler_start(struct domain *domain)
{
    uint64_t seed = agent.settings.seed ? agent.settings.seed : agent.image;
    domain->measures.sampler =
        (struct sampler){.random = random_bits(&seed) + domain->number,
                         .thrift = 1,
                         .window_start_ns = clock_now_ns(),
                         .window_start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID)};
}

/* Spreading samples by the root of the survival minimises the error of promoted words. */
static uint32_t gap_words(const struct domain *domain, float survival)
{
    float gap = (float)agent.settings.sample_words * domain->measures.sampler.thrift /
                (0.5F + 3.5F * __builtin_sqrtf(survival));
    return (uint32_t)CLAMP(gap, 1, MAX_GAP_WORDS);
}

uint32_t sampler_minor_gap_words(const struct domain *domain, uint32_t tally)
{
    const struct tally_notes *notes = &domain->measures.tallies.notes[tally];
    return gap_words(domain, notes->judged_samples ? notes->survival : prior_survival);
}

uint32_t sampler_direct_gap_words(const struct domain *domain)
{
    return gap_words(domain, 1);
}

void sampler_note_fate(struct domain *domain, uint32_t tally, bool is_promoted)
{
    if (tally == NO_TALLY)
        return;
    struct tally_notes *notes = &domain->measures.tallies.notes[tally];
    float before = notes->judged_samples ? notes->survival : prior_survival;
    notes->judged_samples += notes->judged_samples < SURVIVAL_MEMORY_SAMPLES;
    float after =
        before + ((float)is_promoted - before) / ((float)notes->judged_samples + prior_samples);
    notes->survival = MAX(after, 1e-6F); /* subnormal numbers are slow */
}

uint64_t sampler_cost_since(uint64_t start_ns)
{
    /* Any longer, and the thread was off the CPU. */
    const uint64_t longest_ns = 200000;
    uint64_t elapsed_ns = clock_now_ns() - start_ns;
    return MIN(elapsed_ns, longest_ns);
}

static void keep_to_budget(struct sampler *sampler, uint64_t now_ns)
{
    uint64_t elapsed_ns = now_ns - sampler->window_start_ns;
    if (agent.settings.is_rate_fixed || elapsed_ns < window_ns)
        return;
    uint64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t busy_ns = CLAMP(cpu_ns - sampler->window_start_cpu_ns, 1, elapsed_ns);
    sampler->busy_ns += busy_ns;
    float allowed =
        agent.settings.is_lasting
            ? budget_floor
            : CLAMP(budget * (float)generous_ns / (float)sampler->busy_ns, budget_floor, budget);
    float excess = (float)sampler->window_cost_ns / (float)busy_ns / allowed;
    sampler->thrift = CLAMP(sampler->thrift * CLAMP(excess, 0.5F, 2), 1, 1000);
    sampler->window_start_ns = now_ns;
    sampler->window_start_cpu_ns = cpu_ns;
    sampler->window_cost_ns = 0;
}

void sampler_take(struct domain *domain, const struct taken_sample *sample,
                  struct stack_cursor from)
{
    uint64_t start_ns = clock_now_ns();
    bool is_young = sample->value && block_is_young(&agent.runtime, domain->state, sample->value);
    bool is_followed = sample->value && (is_young || sample->kind == SAMPLE_DIRECT);
    struct sample_record record = {
        .header.type = RECORD_SAMPLE,
        .watch = is_followed ? fates_next_watch(domain) : NOT_WATCHED,
        .weight = sample->weight,
        .unit = sample->unit,
        .block_words = sample->block_words,
        .kind = (uint8_t)sample->kind,
        .fate = sample->kind == SAMPLE_MINOR || is_young ? FATE_UNKNOWN : FATE_MAJOR,
        .shape = sample->kind == SAMPLE_DIRECT ? SHAPE_OTHER : SHAPE_UNKNOWN,
        .block = sample->block,
    };
    stacks_walk(domain, from);
    if (!stacks_push(domain, &record.header, &record.stack, sizeof record))
        domain->shared->totals.lost_samples++;
    else if (record.watch != NOT_WATCHED)
        fates_watch(domain, sample, is_young);
    else
        domain->shared->totals.lost_fates += is_followed;

    struct sampler *sampler = &domain->measures.sampler;
    uint64_t cost_ns = sampler_cost_since(start_ns);
    if (!timing_is_in_pause(domain))
        domain->shared->totals.agent_cpu_ns += cost_ns;
    sampler->window_cost_ns += cost_ns;
    keep_to_budget(sampler, start_ns);
}
