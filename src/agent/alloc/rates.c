#include "agent/alloc/rates.h"

#include "agent/stacks/stacks.h"

#include <string.h>

enum { MAX_GAP_WORDS = 1 << 26, SURVIVAL_MEMORY_SAMPLES = 32, PROBES_PER_LOOK_AT_CLOCK = 16 };

/* A site that has never been sampled counts as this many samples of this survival. */
static const float prior_samples = 2, prior_survival = 0.1F;

/* What a probe and a shallow sample cost in a large program, the recorder's part included. A model
 * keeps rates steady where timing each would follow the machine's noise. */
static const float probe_ns = 300, sample_ns = 2000;

/* The shares of a domain's busy time that they may take. After `generous_ns` there are samples
 * enough, and the shares fall with that time, down to `least_generosity` of these. */
static const float probe_budget = 0.003F, sample_budget = 0.005F, newcomer_budget = 0.001F;
static const float generous_ns = 4e9F, least_generosity = 0.2F;

/* A way into a site that has had few samples is where the answer is least sure. It gets every
 * probe, out of a reserve that no other way can spend. */
enum { NEWCOMER_SAMPLES = 128, WAY_SLOTS = 4096 };
static const float reserve_ns = 1e6F, dearest_newcomer = 2.5F;

struct rates {
    /* As of the last window. */
    uint32_t probe_gap_words;
    float affordable_gap_words; /* between shallow samples */

    float busy_ns, reserve_spent_ns;
    uint64_t window_start_ns, window_start_cpu_ns, window_words, probes;
    float ways_forgotten_at_ns;
    uint8_t samples_of_way[WAY_SLOTS];
};

DOMAIN_LOCAL(struct rates, rates_of)

/* A lasting watch is most sparing when the program has no time to spare. */
static float generosity(const struct rates *rates, float busy_share)
{
    return CLAMP(session_settings()->is_lasting ? least_generosity / busy_share
                                                : generous_ns / (rates->busy_ns + 1),
                 least_generosity, 1);
}

/* In a run's first seconds, a brief stage must be seen however fast its neighbours allocate. */
static float widest_probe_gap_words(const struct rates *rates)
{
    float age = MAX(2 * rates->busy_ns / generous_ns, 1);
    return session_settings()->is_lasting
               ? MAX_GAP_WORDS
               : MIN((float)session_settings()->sample_words / 2 * age * age, MAX_GAP_WORDS);
}

static void end_window(struct rates *rates, uint64_t now_ns)
{
    uint64_t cpu_ns = host_process_cpu_ns();
    if (rates->window_start_ns) {
        float busy_ns =
            (float)CLAMP(cpu_ns - rates->window_start_cpu_ns, 1, now_ns - rates->window_start_ns);
        rates->busy_ns += busy_ns;
        float spendable_ns =
            busy_ns * generosity(rates, busy_ns / (float)(now_ns - rates->window_start_ns));
        float words_per_ns = (float)rates->window_words / spendable_ns;
        rates->probe_gap_words =
            (uint32_t)MIN(words_per_ns * probe_ns / probe_budget, widest_probe_gap_words(rates));
        rates->affordable_gap_words = words_per_ns * sample_ns / sample_budget;
        rates->reserve_spent_ns = MAX(rates->reserve_spent_ns - spendable_ns * newcomer_budget, 0);
    }
    if (rates->busy_ns - rates->ways_forgotten_at_ns > generous_ns) {
        rates->ways_forgotten_at_ns = rates->busy_ns;
        memset(rates->samples_of_way, 0, sizeof rates->samples_of_way);
    }
    rates->window_start_ns = now_ns;
    rates->window_start_cpu_ns = cpu_ns;
    rates->window_words = 0;
}

static void note_probe(struct domain *domain, uint64_t words)
{
    struct rates *rates = rates_of(domain);
    uint32_t gap_words = rates_probe_gap_words(domain);
    rates->window_words += MIN(words, gap_words); /* a huge block costs one probe like any other */
    if (rates->probes++ % PROBES_PER_LOOK_AT_CLOCK)
        return;
    uint64_t now_ns = host_now_ns(), window_ns = (rates->busy_ns ? 20 : 2) * NS_PER_MS;
    if (now_ns - rates->window_start_ns >= window_ns)
        end_window(rates, now_ns);
}

static float survival_of(struct domain *domain, uint32_t counter)
{
    const struct counter_notes *notes =
        counter == NO_COUNTER ? NULL : counters_notes(domain, counter);
    return !notes ? 1 : notes->judged_samples ? notes->survival : prior_survival;
}

/* What survives is what costs. Spreading samples by the root of the survival minimises the error of
 * promoted words. `cost` is in shallow samples. */
static uint32_t sample_gap_words(struct domain *domain, uint32_t counter, float cost)
{
    float worth = 0.5F + 3.5F * __builtin_sqrtf(survival_of(domain, counter));
    float gap =
        MAX((float)session_settings()->sample_words, rates_of(domain)->affordable_gap_words * cost);
    return (uint32_t)CLAMP(gap / worth, 1, MAX_GAP_WORDS);
}

uint32_t rates_probe_gap_words(struct domain *domain)
{
    return MAX(rates_of(domain)->probe_gap_words, session_settings()->sample_words / 4);
}

uint32_t rates_minor_gap_words(struct domain *domain, uint32_t counter)
{
    uint32_t between_samples = sample_gap_words(domain, counter, 1);
    return session_settings()->is_rate_fixed ? between_samples
                                             : MIN(between_samples, rates_probe_gap_words(domain));
}

uint32_t rates_direct_gap_words(struct domain *domain)
{
    return rates_minor_gap_words(domain, NO_COUNTER);
}

/* Tells ways into a site apart without a walk: by their innermost calls, and by how deep they are,
 * which differs between most paths. Recursion would make every depth new, so it is rounded. */
static uint8_t *samples_of_way(struct domain *domain, struct stack_cursor from, size_t depth_bytes)
{
    enum { EXACT_DEPTH_BYTES = 1024, CALLS = 3 };
    uint64_t way =
        depth_bytes < EXACT_DEPTH_BYTES ? depth_bytes : (uint64_t)__builtin_clzll(depth_bytes);
    for (int call = 1;; call++) {
        way = (way + from.pc) * 0x9e3779b97f4a7c15ULL;
        const struct frame_summary *frame = call < CALLS ? stacks_look_up(domain, from.pc) : NULL;
        if (!frame || frame->role >= ROLE_ENTRY_FROM_C)
            return &rates_of(domain)->samples_of_way[(way >> 32) % WAY_SLOTS];
        stack_leave_frame(&from, frame->frame_bytes);
    }
}

/* In shallow samples. Deep stacks are mostly recursion, which is passed quickly. */
static float cost_of_depth(size_t depth_bytes)
{
    return 1 + __builtin_sqrtf((float)MIN(depth_bytes, 256U << 10) / 4096);
}

uint64_t rates_sample_gap_words(struct domain *domain, uint32_t counter, uint64_t words,
                                struct stack_cursor from)
{
    if (session_settings()->is_rate_fixed)
        return session_is_exact() ? words : sample_gap_words(domain, counter, 1);
    note_probe(domain, words);
    size_t depth_bytes = stack_depth_bytes(this_runtime(), domain->state, from);
    float cost = cost_of_depth(depth_bytes);
    uint64_t usual_words = sample_gap_words(domain, counter, cost);

    /* The reserve is spent the more slowly, the less is left. */
    struct rates *rates = rates_of(domain);
    float chance = 1 - rates->reserve_spent_ns / reserve_ns;
    if (cost > dearest_newcomer || chance * (float)usual_words <= (float)words)
        return usual_words;
    uint8_t *samples = samples_of_way(domain, from, depth_bytes);
    if (*samples == NEWCOMER_SAMPLES)
        return usual_words;
    ++*samples;
    rates->reserve_spent_ns += (chance - (float)words / (float)usual_words) * cost * sample_ns;
    return (uint64_t)((float)words / chance);
}

void rates_note_fate(struct domain *domain, uint32_t counter, bool is_promoted)
{
    if (counter == NO_COUNTER)
        return;
    struct counter_notes *notes = counters_notes(domain, counter);
    float before = survival_of(domain, counter);
    notes->judged_samples += notes->judged_samples < SURVIVAL_MEMORY_SAMPLES;
    float after =
        before + ((float)is_promoted - before) / ((float)notes->judged_samples + prior_samples);
    notes->survival = MAX(after, 1e-6F); /* subnormal numbers are slow */
}
