#include "agent/alloc/rates.h"

enum { MAX_GAP_WORDS = 1 << 26, SURVIVAL_MEMORY_SAMPLES = 32 };

/* A site that has never been sampled counts as this many samples of this survival. */
static const float prior_samples = 2, prior_survival = 0.1F;

/* Sampling may take this share of the time that a domain is busy. One that has been so for longer
 * than `generous_ns` has samples enough, and its budget falls with that time, down to the floor. */
static const float budget = 0.005F, budget_floor = 0.001F;
static const uint64_t generous_ns = 4 * NS_PER_S, window_ns = 20 * NS_PER_MS;

struct budget {
    float thrift; /* widens every gap, while sampling costs more than its budget; 0 at first */
    uint64_t busy_ns, window_start_ns, window_start_cpu_ns, window_cost_ns;
};

DOMAIN_LOCAL(struct budget, budget_of)

static struct budget *started_budget(struct domain *domain)
{
    struct budget *sampler = budget_of(domain);
    if (!sampler->thrift)
        *sampler = (struct budget){.thrift = 1,
                                   .window_start_ns = host_now_ns(),
                                   .window_start_cpu_ns = host_process_cpu_ns()};
    return sampler;
}

/* Spreading samples by the root of the survival minimises the error of promoted words. */
static uint32_t gap_words(struct domain *domain, float survival)
{
    float gap = (float)session_settings()->sample_words * started_budget(domain)->thrift /
                (0.5F + 3.5F * __builtin_sqrtf(survival));
    return (uint32_t)CLAMP(gap, 1, MAX_GAP_WORDS);
}

uint32_t rates_minor_gap_words(struct domain *domain, uint32_t counter)
{
    const struct counter_notes *notes = counters_notes(domain, counter);
    return gap_words(domain, notes->judged_samples ? notes->survival : prior_survival);
}

uint32_t rates_direct_gap_words(struct domain *domain)
{
    return gap_words(domain, 1);
}

void rates_note_fate(struct domain *domain, uint32_t counter, bool is_promoted)
{
    if (counter == NO_COUNTER)
        return;
    struct counter_notes *notes = counters_notes(domain, counter);
    float before = notes->judged_samples ? notes->survival : prior_survival;
    notes->judged_samples += notes->judged_samples < SURVIVAL_MEMORY_SAMPLES;
    float after =
        before + ((float)is_promoted - before) / ((float)notes->judged_samples + prior_samples);
    notes->survival = MAX(after, 1e-6F); /* subnormal numbers are slow */
}

void rates_note_cost(struct domain *domain, uint64_t now_ns, uint64_t cost_ns)
{
    struct budget *sampler = started_budget(domain);
    sampler->window_cost_ns += cost_ns;
    uint64_t elapsed_ns = now_ns - sampler->window_start_ns;
    if (session_settings()->is_rate_fixed || elapsed_ns < window_ns)
        return;
    uint64_t cpu_ns = host_process_cpu_ns();
    uint64_t busy_ns = CLAMP(cpu_ns - sampler->window_start_cpu_ns, 1, elapsed_ns);
    sampler->busy_ns += busy_ns;
    float allowed =
        session_settings()->is_lasting
            ? budget_floor
            : CLAMP(budget * (float)generous_ns / (float)sampler->busy_ns, budget_floor, budget);
    float excess = (float)sampler->window_cost_ns / (float)busy_ns / allowed;
    sampler->thrift = CLAMP(sampler->thrift * CLAMP(excess, 0.5F, 2), 1, 1000);
    sampler->window_start_ns = now_ns;
    sampler->window_start_cpu_ns = cpu_ns;
    sampler->window_cost_ns = 0;
}
