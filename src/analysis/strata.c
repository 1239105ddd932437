#include "analysis/strata.h"

#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* Judged by the number expected, not the number drawn, which would favour the lucky sites. */
enum { MIN_EXPECTED_SAMPLES = 5 };

/* Counters and sites are read at different moments, so a remainder below this means nothing. */
#define MIN_UNTRACED_SHARE 0.01

static const enum metric metric_of_kind[SAMPLE_KIND_COUNT] = {
    [SAMPLE_MINOR] = METRIC_MINOR_WORDS,
    [SAMPLE_DIRECT] = METRIC_DIRECT_WORDS,
    [SAMPLE_OFF_HEAP] = METRIC_OFF_HEAP_BYTES,
};

/* One kind of allocation, at one site or in the pool. */
struct stratum {
    double words; /* or bytes */
    double samples;
    struct sample_sum all, promoted, rest;
    double promoted_words; /* the estimate */
    bool is_pooled;

    /* Once those are settled. Promotion that no sample saw is carried by the rest. */
    struct scaling of_promoted, of_rest;
    double unseen_promoted_words;
};

struct site {
    uint64_t stack;
    struct stratum kinds[SAMPLE_KIND_COUNT];
    double weight_by_shape[SHAPE_COUNT];  /* of minor samples: boxes are small */
    double probed_words, probed_variance; /* the part of its minor words that is an estimate */
    double variance_up, variance_down;    /* of promoted words, for more and for fewer */
    struct cost on_stacks;
};

struct strata {
    uint32_t *position_of_stack; /* in `sites`, plus 1 */
    struct site *sites;
    struct stratum pools[SAMPLE_KIND_COUNT];
    double traced_share;
};

static struct site *find_site(const struct strata *strata, uint64_t stack)
{
    return &strata->sites[strata->position_of_stack[stack] - 1];
}

static struct site *find_or_add_site(struct strata *strata, uint64_t stack)
{
    if (!strata->position_of_stack[stack]) {
        arrput(strata->sites, (struct site){.stack = stack});
        strata->position_of_stack[stack] = (uint32_t)arrlen(strata->sites);
    }
    return find_site(strata, stack);
}

static bool is_promoted(const struct sample *sample)
{
    return sample->kind == SAMPLE_MINOR && sample->fate == FATE_MAJOR;
}

static void gather(struct strata *strata, const struct interval *interval)
{
    arreach (words, interval->sites) {
        struct site *site = find_or_add_site(strata, words->site);
        site->kinds[SAMPLE_MINOR].words += (double)words->minor_words;
        site->kinds[SAMPLE_DIRECT].words += (double)words->direct_words;
        site->kinds[SAMPLE_OFF_HEAP].words += (double)words->off_heap_bytes;
        site->probed_words += words->minor_probes ? (double)words->minor_words : 0;
        site->probed_variance += pow((double)words->minor_error_words, 2);
    }
    arreach (sample, interval->samples) {
        struct site *site = find_or_add_site(strata, sample->site);
        struct stratum *stratum = &site->kinds[sample->kind];
        struct sample_sum one = sample_sum_of(sample);
        stratum->samples++;
        sample_sum_add(&stratum->all, one);
        sample_sum_add(is_promoted(sample) ? &stratum->promoted : &stratum->rest, one);
        if (sample->kind == SAMPLE_MINOR)
            site->weight_by_shape[sample->shape] += one.weight;
    }
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* What the other sites' probes say of a site narrows its error, down to that of one probe. */
static void scale_probes(struct strata *strata, const struct totals *totals, double scale)
{
    arreach (site, strata->sites) {
        if (site->probed_words == 0)
            continue;
        site->kinds[SAMPLE_MINOR].words += site->probed_words * (scale - 1);
        double share = scale == 1 ? 0 : site->probed_words / (double)totals->probed_words;
        site->probed_variance = site->probed_variance * (1 - 2 * share) +
                                share * share * totals->probed_variance +
                                pow(site->probed_variance / site->probed_words, 2);
    }
}

static bool is_fully_sampled(const struct stratum *stratum)
{
    return stratum->all.variance == 0 && stratum->all.weight == stratum->words;
}

static void pool_small_sites(struct strata *strata)
{
    arreach (site, strata->sites) {
        for (int kind = 0; kind < SAMPLE_KIND_COUNT; kind++) {
            struct stratum *own = &site->kinds[kind];
            double expected_samples = ratio(own->words * own->samples, own->all.weight);
            own->is_pooled = expected_samples < MIN_EXPECTED_SAMPLES && !is_fully_sampled(own);
            if (!own->is_pooled)
                continue;
            struct stratum *pool = &strata->pools[kind];
            pool->words += own->words;
            pool->samples += own->samples;
            sample_sum_add(&pool->all, own->all);
            sample_sum_add(&pool->promoted, own->promoted);
            sample_sum_add(&pool->rest, own->rest);
        }
    }
}

/* Samples that all agree do not prove that every block does: allow for one that would not. */
static double unseen_variance(double words, struct sample_sum agreeing)
{
    return pow(words / (sample_sum_count(agreeing) + 2), 2);
}

static double sampled_promoted_words(const struct stratum *stratum)
{
    return scaling_apply(scaling_to(stratum->words, stratum->all), stratum->promoted);
}

static double seen_variance(const struct stratum *stratum)
{
    return pow(ratio(stratum->words, stratum->all.weight), 2) *
           ratio(stratum->promoted.variance * stratum->rest.variance, stratum->all.variance);
}

static double unseen_variance_up(const struct stratum *stratum, double promoted_words)
{
    return stratum->rest.weight > 0 || stratum->all.weight == 0
               ? unseen_variance(stratum->words - promoted_words, stratum->rest)
               : 0;
}

static void estimate_promotion(struct site *site, const struct stratum *pool)
{
    struct stratum *minor = &site->kinds[SAMPLE_MINOR];
    double words = minor->all.weight > 0
                       ? fmin(sampled_promoted_words(minor), minor->words)
                       : minor->words * ratio(pool->promoted.weight, pool->all.weight);
    minor->promoted_words = words;
    double shared =
        seen_variance(minor) + pow(ratio(words, minor->words), 2) * site->probed_variance;
    site->variance_up = shared + unseen_variance_up(minor, words);
    site->variance_down = shared + unseen_variance(words, minor->promoted);
}

static double survival_seen(const struct site *site)
{
    const struct stratum *minor = &site->kinds[SAMPLE_MINOR];
    return minor->all.weight > 0 ? ratio(minor->promoted_words, minor->words) : 0;
}

static void add_minor_words(struct strata *strata, struct site *site, double words)
{
    struct stratum *minor = &site->kinds[SAMPLE_MINOR];
    minor->words += words;
    strata->pools[SAMPLE_MINOR].words += minor->is_pooled ? words : 0;
}

static double probed_words_that_die(const struct site *site)
{
    const struct stratum *minor = &site->kinds[SAMPLE_MINOR];
    return site->probed_words > 0 ? minor->words - minor->promoted_words : 0;
}

static double promotion_variance_of_probes(const struct site *site)
{
    return pow(survival_seen(site), 2) * site->probed_variance;
}

/* When too few probes hit a site whose blocks survive, promotion is left over, and would go to a
 * site that was never seen to promote. So the probes' noise first explains what it can, in either
 * direction. The words come from those that die, which keeps their total. */
static void correct_probes_by_promotion(struct strata *strata, double counted_words)
{
    const double most_errors = 3, most_taken = 0.75;
    double missing_words = counted_words, of_probes = 0, of_fates = 0, dying_words = 0;
    arreach (site, strata->sites) {
        missing_words -= site->kinds[SAMPLE_MINOR].promoted_words;
        of_probes += promotion_variance_of_probes(site);
        of_fates += seen_variance(&site->kinds[SAMPLE_MINOR]);
        dying_words += probed_words_that_die(site);
    }
    if (of_probes == 0 || dying_words <= 0)
        return;
    double most_words = fmin(most_errors * sqrt(of_probes), most_taken * dying_words);
    double explained_words =
        CLAMP(missing_words * of_probes / (of_probes + of_fates), -most_words, most_words);
    double moved_words = 0;
    arreach (site, strata->sites) {
        struct stratum *minor = &site->kinds[SAMPLE_MINOR];
        double words = fmax(explained_words * promotion_variance_of_probes(site) / of_probes,
                            -most_taken * minor->promoted_words);
        add_minor_words(strata, site, words);
        minor->promoted_words += words;
        moved_words += words;
    }
    arreach (site, strata->sites)
        add_minor_words(strata, site, -moved_words * probed_words_that_die(site) / dying_words);
}

static double variance_towards(const struct site *site, double words)
{
    return words > 0 ? site->variance_up : site->variance_down;
}

/* Shares the difference from the runtime's counter among the sites in proportion to their
 * variances, as least squares would. A site that reaches none or all of its words drops out, and
 * the next round shares what it could not take. */
static void calibrate_promotion(struct strata *strata, double counted_words)
{
    enum { MAX_ROUNDS = 50 };
    for (int round = 0; round < MAX_ROUNDS; round++) {
        double missing_words = counted_words;
        arreach (site, strata->sites)
            missing_words -= site->kinds[SAMPLE_MINOR].promoted_words;
        double free_variance = 0;
        arreach (site, strata->sites) {
            const struct stratum *minor = &site->kinds[SAMPLE_MINOR];
            if (minor->promoted_words != (missing_words > 0 ? minor->words : 0))
                free_variance += variance_towards(site, missing_words);
        }
        if (fabs(missing_words) < 0.01 || free_variance == 0)
            return;
        arreach (site, strata->sites) {
            struct stratum *minor = &site->kinds[SAMPLE_MINOR];
            double step_words =
                missing_words * variance_towards(site, missing_words) / free_variance;
            minor->promoted_words = CLAMP(minor->promoted_words + step_words, 0, minor->words);
        }
    }
}

static void settle(struct stratum *stratum)
{
    double sampled_words = sampled_promoted_words(stratum);
    double unseen = unseen_variance_up(stratum, sampled_words);
    double unseen_share =
        stratum->promoted.weight > 0 ? ratio(unseen, unseen + seen_variance(stratum)) : 1;
    stratum->unseen_promoted_words =
        fmax(stratum->promoted_words - sampled_words, 0) * unseen_share;
    double seen_words = stratum->promoted_words - stratum->unseen_promoted_words;
    stratum->of_promoted = scaling_to(seen_words, stratum->promoted);
    stratum->of_rest = scaling_to(fmax(stratum->words - seen_words, 0), stratum->rest);
}

struct strata *strata_compute(const struct profile *profile,
                              const struct interval *const *intervals, bool can_reconcile)
{
    struct strata *strata = memory_zeroed(1, sizeof *strata);
    strata->position_of_stack = memory_zeroed(arrlenu(profile->stacks), sizeof(uint32_t));
    struct totals totals = {0};
    arreach (interval, intervals) {
        gather(strata, *interval);
        if (profile->processes[(*interval)->usage.process].status == PROCESS_LINES)
            totals_add_interval(&totals, *interval);
    }
    double scale = can_reconcile ? totals_probe_scale(&totals) : 1;
    scale_probes(strata, &totals, scale);
    double traced =
        scale == 1 ? share_of((double)totals.traced_minor_words, (double)totals.minor_words) : 1;
    strata->traced_share = can_reconcile && traced < 1 - MIN_UNTRACED_SHARE ? traced : 1;

    pool_small_sites(strata);
    struct stratum *pool = &strata->pools[SAMPLE_MINOR];
    arreach (site, strata->sites)
        estimate_promotion(site, pool);
    correct_probes_by_promotion(strata, (double)totals.promoted_words * strata->traced_share);
    calibrate_promotion(strata, (double)totals.promoted_words * strata->traced_share);
    arreach (site, strata->sites) {
        double most_variance = pow((double)totals.promoted_words, 2);
        site->variance_up = fmin(site->variance_up, most_variance);
        site->variance_down = fmin(site->variance_down, most_variance);
        if (site->kinds[SAMPLE_MINOR].is_pooled)
            pool->promoted_words += site->kinds[SAMPLE_MINOR].promoted_words;
        for (int kind = 0; kind < SAMPLE_KIND_COUNT; kind++)
            settle(&site->kinds[kind]);
    }
    for (int kind = 0; kind < SAMPLE_KIND_COUNT; kind++)
        settle(&strata->pools[kind]);
    return strata;
}

void strata_free(struct strata *strata)
{
    free(strata->position_of_stack);
    arrfree(strata->sites);
    free(strata);
}

double strata_traced_share(const struct strata *strata)
{
    return strata->traced_share;
}

struct sample_estimate strata_estimate(const struct strata *strata, const struct sample *sample)
{
    const struct stratum *stratum = &find_site(strata, sample->site)->kinds[sample->kind];
    if (stratum->is_pooled)
        stratum = &strata->pools[sample->kind];
    struct sample_sum one = sample_sum_of(sample);
    if (is_promoted(sample) && stratum->rest.weight > 0) {
        double words = scaling_apply(stratum->of_promoted, one);
        return (struct sample_estimate){words, words};
    }
    /* With samples of one fate only, each stands for both fates. */
    if (is_promoted(sample)) {
        double words = scaling_apply(scaling_to(stratum->words, stratum->all), one);
        return (struct sample_estimate){words,
                                        words * ratio(stratum->promoted_words, stratum->words)};
    }
    double part = stratum->rest.variance > 0 ? one.variance / stratum->rest.variance
                                             : ratio(one.weight, stratum->rest.weight);
    return (struct sample_estimate){scaling_apply(stratum->of_rest, one),
                                    part * stratum->unseen_promoted_words};
}

/* A site makes blocks of one shape, but for a call to C. */
static double shape_rate(const struct site *site, enum block_shape shape)
{
    double known = site->kinds[SAMPLE_MINOR].all.weight - site->weight_by_shape[SHAPE_UNKNOWN];
    return fmin(ratio(site->weight_by_shape[shape], known), 1);
}

static double shape_chance(const struct site *site, const struct sample *sample,
                           enum block_shape shape)
{
    if (sample->kind != SAMPLE_MINOR)
        return 0;
    return sample->shape == SHAPE_UNKNOWN ? shape_rate(site, shape) : sample->shape == shape;
}

void strata_take_sample(struct strata *strata, const struct sample *sample, struct cost *out)
{
    struct site *site = find_site(strata, sample->site);
    struct sample_estimate estimate = strata_estimate(strata, sample);
    *out = (struct cost){0};
    out->value[metric_of_kind[sample->kind]] = estimate.amount;
    out->value[METRIC_PROMOTED_WORDS] = estimate.promoted_words;
    out->value[METRIC_BOXED_FLOAT_WORDS] =
        estimate.amount * shape_chance(site, sample, SHAPE_BOXED_FLOAT);
    out->value[METRIC_BOXED_INT_WORDS] =
        estimate.amount * shape_chance(site, sample, SHAPE_BOXED_INT);
    double uncertainty = sample_uncertainty(sample);
    for (int metric = 0; metric <= METRIC_BOXED_INT_WORDS; metric++)
        out->variance[metric] = out->value[metric] * out->value[metric] * uncertainty;
    cost_add(&site->on_stacks, out);
    out->value[METRIC_SAMPLES] = 1;
}

bool strata_take_unsampled(struct strata *strata, const struct site_words *words, struct cost *out)
{
    struct site *site = find_site(strata, words->site);
    const uint64_t counted[SAMPLE_KIND_COUNT] = {words->minor_words, words->direct_words,
                                                 words->off_heap_bytes};
    bool has_some = false;
    for (int kind = 0; kind < SAMPLE_KIND_COUNT; kind++) {
        const struct stratum *own = &site->kinds[kind];
        if (!counted[kind] || !own->is_pooled || strata->pools[kind].all.weight > 0)
            continue;
        if (!has_some)
            *out = (struct cost){0};
        has_some = true;
        out->value[metric_of_kind[kind]] = (double)counted[kind];
        out->value[METRIC_PROMOTED_WORDS] +=
            (double)counted[kind] * own->promoted_words / own->words;
    }
    if (has_some)
        cost_add(&site->on_stacks, out);
    return has_some;
}

static struct cost site_cost(const struct site *site)
{
    static const enum block_shape shape_of_metric[] = {
        [METRIC_BOXED_FLOAT_WORDS] = SHAPE_BOXED_FLOAT, [METRIC_BOXED_INT_WORDS] = SHAPE_BOXED_INT};
    const struct stratum *minor = &site->kinds[SAMPLE_MINOR];
    struct cost cost = {0};
    for (int kind = 0; kind < SAMPLE_KIND_COUNT; kind++)
        cost.value[metric_of_kind[kind]] = site->kinds[kind].words;
    cost.value[METRIC_PROMOTED_WORDS] = minor->promoted_words;
    cost.variance[METRIC_MINOR_WORDS] = site->probed_variance;
    cost.variance[METRIC_PROMOTED_WORDS] = fmax(site->variance_up, site->variance_down);
    for (int metric = METRIC_BOXED_FLOAT_WORDS; metric <= METRIC_BOXED_INT_WORDS; metric++) {
        double rate = shape_rate(site, shape_of_metric[metric]);
        double scale = ratio(minor->words, minor->all.weight);
        cost.value[metric] = rate * minor->words;
        cost.variance[metric] = rate * (1 - rate) * scale * scale * minor->all.variance +
                                rate * rate * site->probed_variance +
                                unseen_variance(minor->words, minor->all);
    }
    return cost;
}

struct site_correction *strata_corrections(const struct strata *strata)
{
    struct site_correction *corrections = NULL;
    arreach (site, strata->sites) {
        struct site_correction correction = {site->stack, site_cost(site)};
        for (int metric = 0; metric <= METRIC_BOXED_INT_WORDS; metric++) {
            correction.cost.value[metric] -= site->on_stacks.value[metric];
            correction.cost.variance[metric] -= site->on_stacks.variance[metric];
        }
        arrput(corrections, correction);
    }
    return corrections;
}
