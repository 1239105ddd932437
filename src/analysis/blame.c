#include "analysis/blame.h"

#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* A window has this many samples of its driver, unless the whole process has fewer. */
enum { WINDOW_MIN_SAMPLES = 64 };

/* Marking and sweeping take turns, so a price for major work needs a whole cycle: two ends. */
enum { WINDOW_MIN_CYCLE_ENDS = 2 };

/* Bounds for the regression, and its answer where all collections are alike. Copying to fresh pages
 * pays for their faults, which on a virtual machine can cost far more than the copying. */
#define MIN_COPY_NS_PER_WORD 0.5
#define MAX_COPY_NS_PER_WORD 500.0
#define MAX_GUESSED_COPY_NS_PER_WORD 30.0
#define MIN_ROOTS_NS 1000.0

/* Finding room for a promoted block takes as long as copying this many of its words. */
#define COPY_WORDS_PER_BLOCK 6.0

/* The part of sweeping that frees dead blocks, rather than stepping over live ones. */
#define DEAD_SWEEP_SHARE 0.7

/* What forces major work always answers for this much of it. */
#define MIN_FORCED_SHARE 0.5

/* A minor collection takes roots_ns + promoted words * copy_ns_per_word. */
struct minor_fit {
    double roots_ns;
    double copy_ns_per_word;
};

static struct minor_fit fit_minor_collections(const struct interval *const *intervals, size_t count)
{
    double n = 0, words = 0, ns = 0, words_squared = 0, words_by_ns = 0;
    for (size_t i = 0; i < count; i++) {
        arreach (pause, intervals[i]->pauses) {
            if (!pause->phase_cpu_ns[PHASE_MINOR] || pause->reason == REASON_EXPLICIT)
                continue;
            double x = (double)pause->promoted_words;
            double y = (double)pause->phase_cpu_ns[PHASE_MINOR];
            n++;
            words += x;
            ns += y;
            words_squared += x * x;
            words_by_ns += x * y;
        }
    }
    if (words == 0)
        return (struct minor_fit){n > 0 ? ns / n : MIN_ROOTS_NS, MAX_GUESSED_COPY_NS_PER_WORD};

    double mean_words = words / n;
    double mean_ns = ns / n;
    double variance = fmax(words_squared / n - mean_words * mean_words, 0);
    double covariance = words_by_ns / n - mean_words * mean_ns;
    /* A ridge: the less the collections differ, the nearer the slope stays to the prior. */
    double prior = fmin((mean_ns - MIN_ROOTS_NS) / mean_words, MAX_GUESSED_COPY_NS_PER_WORD);
    double ridge = pow(mean_words / 4, 2);
    double slope = (covariance + ridge * prior) / (variance + ridge);
    slope = CLAMP(slope, MIN_COPY_NS_PER_WORD, MAX_COPY_NS_PER_WORD);
    return (struct minor_fit){fmax(mean_ns - slope * mean_words, MIN_ROOTS_NS), slope};
}

static double copying_share(const struct interval *interval, struct minor_fit fit)
{
    double promoted_words = 0;
    arreach (domain, interval->domains)
        promoted_words += (double)domain->promoted_words;
    double collections =
        (double)interval->usage.minor_collections * (double)arrlen(interval->domains);
    double copying_ns = promoted_words * fit.copy_ns_per_word;
    return copying_ns > 0 ? copying_ns / (copying_ns + collections * fit.roots_ns) : 0;
}

static double roots_ns(const struct prices *prices, const uint64_t phase_cpu_ns[PHASE_COUNT])
{
    return (double)phase_cpu_ns[PHASE_MINOR] * (1 - prices->copying_share);
}

static double cycle_ns(const uint64_t phase_cpu_ns[PHASE_COUNT])
{
    return (double)phase_cpu_ns[PHASE_MARK] + (double)phase_cpu_ns[PHASE_SWEEP];
}

/* A cycle that is forced, by a call or by off-heap pressure, also does the work that words entering
 * the major heap would have paced: one cycle for each o/150 of the live words (major_gc.c). */
static double owed_share(const struct process *process, const struct interval *const *intervals,
                         size_t count)
{
    double overhead = (double)process->parameters.space_overhead / 100;
    double forced_ns = 0, live_words = 0, marked_words = 0;
    struct totals totals = {0};
    for (size_t i = 0; i < count; i++) {
        const struct usage *usage = &intervals[i]->usage;
        totals_add_interval(&totals, intervals[i]);
        if (usage->census_ns)
            live_words = census_live_words(intervals[i]);
        marked_words += (double)usage->major_cycles *
                        fmax(live_words, (double)usage->heap_words / (1 + overhead));
        arreach (trigger, intervals[i]->triggers)
            if (trigger->reason == REASON_EXPLICIT || trigger->reason == REASON_OFF_HEAP)
                forced_ns += cycle_ns(trigger->phase_cpu_ns);
    }
    if (forced_ns == 0 || marked_words == 0 || overhead == 0)
        return 0;
    double all_ns = cycle_ns(totals.phase_cpu_ns);
    double entered_words = (double)totals.promoted_words + (double)totals.direct_words;
    double owed_ns = entered_words * 1.5 / overhead * all_ns / marked_words;
    return CLAMP((owed_ns - (all_ns - forced_ns)) / forced_ns, 0, 1 - MIN_FORCED_SHARE);
}

double blame_trigger_ns(const struct prices *prices, const struct trigger *trigger)
{
    if (trigger->reason == REASON_EXPLICIT)
        return fmax((double)phases_total(trigger->phase_cpu_ns) -
                        prices->owed_share * cycle_ns(trigger->phase_cpu_ns),
                    0);
    if (trigger->reason == REASON_REMEMBERED_SET || trigger->reason == REASON_RUNTIME)
        return roots_ns(prices, trigger->phase_cpu_ns);
    return 0;
}

static void book_minor(struct driver_sums *drivers, const struct prices *prices,
                       const uint64_t phase_cpu_ns[PHASE_COUNT], double times)
{
    double roots = roots_ns(prices, phase_cpu_ns);
    drivers->of[DRIVER_MINOR_WORDS].cost_ns += times * roots;
    drivers->of[DRIVER_PROMOTED_WORDS].cost_ns +=
        times * ((double)phase_cpu_ns[PHASE_MINOR] - roots);
}

static double dead_sweep_ns(const uint64_t phase_cpu_ns[PHASE_COUNT])
{
    return (double)phase_cpu_ns[PHASE_SWEEP] * DEAD_SWEEP_SHARE;
}

static void book_cycle(struct driver_sums *drivers, const uint64_t phase_cpu_ns[PHASE_COUNT],
                       double times)
{
    double dead_ns = dead_sweep_ns(phase_cpu_ns);
    drivers->of[DRIVER_MAJOR_BLOCKS].cost_ns += times * dead_ns;
    drivers->of[DRIVER_MAJOR_WORDS].cost_ns += times * (cycle_ns(phase_cpu_ns) - dead_ns);
}

static void move_cost(struct driver_sums *drivers, enum driver from, enum driver to, double ns)
{
    drivers->of[from].cost_ns -= ns;
    drivers->of[to].cost_ns += ns;
}

/* Books all work as if allocation had paced it, then takes back what was forced. */
static void book_costs(struct driver_sums *drivers, const struct prices *prices,
                       const struct interval *interval)
{
    double forced_share = 1 - prices->owed_share;
    arreach (domain, interval->domains) {
        book_minor(drivers, prices, domain->phase_cpu_ns, 1);
        book_cycle(drivers, domain->phase_cpu_ns, 1);
        drivers->of[DRIVER_MAJOR_WORDS].cost_ns += (double)domain->phase_cpu_ns[PHASE_COMPACT];
    }
    arreach (trigger, interval->triggers) {
        const uint64_t *phase_ns = trigger->phase_cpu_ns;
        if (trigger->reason == REASON_EXPLICIT) {
            book_minor(drivers, prices, phase_ns, -1);
            book_cycle(drivers, phase_ns, -forced_share);
            drivers->of[DRIVER_MAJOR_WORDS].cost_ns -= (double)phase_ns[PHASE_COMPACT];
        } else if (trigger->reason == REASON_OFF_HEAP) {
            move_cost(drivers, DRIVER_MINOR_WORDS, DRIVER_YOUNG_OFF_HEAP_BYTES,
                      roots_ns(prices, phase_ns));
            move_cost(drivers, DRIVER_MAJOR_WORDS, DRIVER_MAJOR_OFF_HEAP_BYTES,
                      forced_share * (cycle_ns(phase_ns) - dead_sweep_ns(phase_ns)));
        } else {
            drivers->of[DRIVER_MINOR_WORDS].cost_ns -= blame_trigger_ns(prices, trigger);
        }
    }
}

void blame_amounts(double amounts[DRIVER_COUNT], const struct prices *prices,
                   const struct sample *sample, struct sample_estimate estimate)
{
    if (sample->kind == SAMPLE_OFF_HEAP) {
        double young_share =
            fmin(prices->custom_minor_max_bytes / fmax((double)sample->unit, 1), 1);
        amounts[DRIVER_YOUNG_OFF_HEAP_BYTES] = estimate.amount;
        amounts[DRIVER_MAJOR_OFF_HEAP_BYTES] =
            estimate.amount * (sample->fate == FATE_DIED_YOUNG ? 1 - young_share : 1);
        return;
    }
    bool is_minor = sample->kind == SAMPLE_MINOR;
    double major_words = is_minor ? estimate.promoted_words : estimate.amount;
    uint64_t block_words = sample->block_words ? sample->block_words : MAX(sample->unit, 1);
    amounts[DRIVER_MINOR_WORDS] = is_minor ? estimate.amount : 0;
    amounts[DRIVER_PROMOTED_WORDS] =
        estimate.promoted_words * (1 + COPY_WORDS_PER_BLOCK / (double)block_words);
    amounts[DRIVER_MAJOR_WORDS] = major_words;
    amounts[DRIVER_MAJOR_BLOCKS] = major_words / (double)block_words;
}

void blame_book(struct driver_sums *drivers, const struct prices *prices,
                const struct interval *interval, const struct strata *strata)
{
    book_costs(drivers, prices, interval);
    arreach (sample, interval->samples) {
        double amounts[DRIVER_COUNT] = {0};
        blame_amounts(amounts, prices, sample, strata_estimate(strata, sample));
        bool has_survived = sample->kind != SAMPLE_MINOR || sample->fate == FATE_MAJOR;
        for (int driver = 0; driver < DRIVER_COUNT; driver++) {
            drivers->of[driver].amount += amounts[driver];
            drivers->of[driver].samples +=
                amounts[driver] > 0 && (has_survived || driver == DRIVER_MINOR_WORDS);
        }
    }
    for (int driver = 0; driver < DRIVER_COUNT; driver++)
        drivers->of[driver].cycle_ends += (double)interval->usage.major_cycles;
}

double blame_sample_ns(const struct prices *prices, const struct sample *sample,
                       struct sample_estimate estimate)
{
    double amounts[DRIVER_COUNT] = {0};
    blame_amounts(amounts, prices, sample, estimate);
    double ns = 0;
    for (int driver = 0; driver < DRIVER_COUNT; driver++)
        ns += amounts[driver] * prices->ns_per_unit[driver];
    return ns;
}

static void driver_sum_add(struct driver_sum *sum, const struct driver_sum *part, double sign)
{
    sum->cost_ns += sign * part->cost_ns;
    sum->amount += sign * part->amount;
    sum->samples += sign * part->samples;
    sum->cycle_ends += sign * part->cycle_ends;
}

struct driver_sum blame_window_needs(enum driver driver)
{
    return (struct driver_sum){.samples = WINDOW_MIN_SAMPLES,
                               .cycle_ends =
                                   driver < DRIVER_MAJOR_WORDS ? 0 : WINDOW_MIN_CYCLE_ENDS};
}

static bool can_set_price(const struct driver_sum *sum, enum driver driver)
{
    struct driver_sum needs = blame_window_needs(driver);
    return sum->samples >= needs.samples && sum->cycle_ends >= needs.cycle_ends;
}

/* A window closes as soon as both it and what follows it can set a price. */
static void set_prices(struct prices *prices, const struct driver_sums *by_interval, size_t count,
                       enum driver driver, double traced_share)
{
    struct driver_sum later = {0};
    for (size_t i = 0; i < count; i++)
        driver_sum_add(&later, &by_interval[i].of[driver], 1);

    struct driver_sum window = {0};
    for (size_t first = 0, i = 0; i < count; i++) {
        driver_sum_add(&window, &by_interval[i].of[driver], 1);
        driver_sum_add(&later, &by_interval[i].of[driver], -1);
        if (i + 1 < count && !(can_set_price(&window, driver) && can_set_price(&later, driver)))
            continue;
        double cost_ns = fmax(window.cost_ns, 0) * traced_share;
        for (; first <= i; first++)
            prices[first].ns_per_unit[driver] = window.amount > 0 ? cost_ns / window.amount : 0;
        window = (struct driver_sum){0};
    }
}

static void price_process(struct prices *prices, const struct process *process,
                          const struct interval *const *intervals, size_t count,
                          const struct strata *strata)
{
    uint64_t young_bytes = process->parameters.custom_minor_max_bytes;
    struct minor_fit fit = fit_minor_collections(intervals, count);
    struct driver_sums *by_interval = memory_zeroed(count, sizeof *by_interval);
    double owed = owed_share(process, intervals, count);
    for (size_t i = 0; i < count; i++) {
        prices[i].owed_share = owed;
        prices[i].copying_share = copying_share(intervals[i], fit);
        prices[i].custom_minor_max_bytes =
            young_bytes == PARAMETER_ABSENT ? 0 : (double)young_bytes;
        blame_book(&by_interval[i], &prices[i], intervals[i], strata);
    }
    for (int driver = 0; driver < DRIVER_COUNT; driver++)
        set_prices(prices, by_interval, count, driver, strata_traced_share(strata));
    free(by_interval);
}

struct prices *blame_prices(const struct profile *profile, const struct interval *const *intervals,
                            const struct strata *strata)
{
    struct prices *prices = memory_zeroed(arrlenu(intervals), sizeof *prices);
    for (size_t first = 0, count; first < arrlenu(intervals); first += count) {
        count = intervals_of_process(intervals, first);
        price_process(prices + first, &profile->processes[intervals[first]->usage.process],
                      intervals + first, count, strata);
    }
    return prices;
}
