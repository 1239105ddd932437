#include "analysis/blame.h"

#include "analysis/drivers.h"
#include "analysis/terms.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* Finding room for a promoted block takes as long as copying this many of its words. */
#define COPY_WORDS_PER_BLOCK 6.0

/* Off-heap bytes that explain fewer of the cycles paced for them pay only for their own. */
#define MIN_EXPLAINED_SHARE 0.25

/* Blocks born in this first part of what a minor collection finds, and that survive it, would
 * survive a larger minor heap too. */
#define OLD_PART_OF_MINOR_HEAP (1 / 3.0)

struct blame {
    const struct strata *strata;
    struct weak_stacks weak;
    struct process_terms *processes; /* by the position of the first interval */
    struct terms *terms;
    struct driver_sums *drivers;
    struct cycle_work work;
};

/* Books all work as if allocation had paced it, then takes back what was forced. */
static void book_costs(struct driver_sums *drivers, struct cycle_work *work,
                       const struct terms *terms, const struct interval *interval)
{
    struct driver_sum *of = drivers->of;
    double owed_share = terms->process->owed_share;
    arreach (domain, interval->domains) {
        const uint64_t *phase_ns = domain->phase_cpu_ns;
        of[DRIVER_MINOR_WORDS].cost_ns += roots_ns(terms, phase_ns);
        of[DRIVER_PROMOTED_WORDS].cost_ns += copying_ns(terms, phase_ns);
        of[DRIVER_MAJOR_BLOCKS].cost_ns += dead_sweep_ns(terms, phase_ns);
        of[DRIVER_MAJOR_WORDS].cost_ns += live_cycle_ns(terms, phase_ns);
        of[DRIVER_SWELLING_WORDS].cost_ns += (double)phase_ns[PHASE_COMPACT];
        work->word_paced_ns += live_cycle_ns(terms, phase_ns);
    }
    arreach (trigger, interval->triggers) {
        const uint64_t *phase_ns = trigger->phase_cpu_ns;
        double live_ns = live_cycle_ns(terms, phase_ns);
        if (forces_minor_collection(trigger->reason))
            of[DRIVER_MINOR_WORDS].cost_ns -= roots_ns(terms, phase_ns);
        if (trigger->reason == REASON_EXPLICIT) {
            of[DRIVER_MAJOR_BLOCKS].cost_ns -= (1 - owed_share) * dead_sweep_ns(terms, phase_ns);
            of[DRIVER_MAJOR_WORDS].cost_ns -= (1 - owed_share) * live_ns;
            of[DRIVER_SWELLING_WORDS].cost_ns -= (double)phase_ns[PHASE_COMPACT];
            work->word_paced_ns -= live_ns;
            work->explicit_ns += live_ns;
            work->explicit_owed_ns += owed_share * live_ns;
            work->explicit_freeing_ns += (1 - owed_share) * dead_sweep_ns(terms, phase_ns);
        } else if (trigger->reason == REASON_OFF_HEAP) {
            of[DRIVER_YOUNG_OFF_HEAP_BYTES].cost_ns += roots_ns(terms, phase_ns);
            of[DRIVER_MAJOR_WORDS].cost_ns -= (1 - owed_share) * live_ns;
            of[DRIVER_MAJOR_OFF_HEAP_BYTES].cost_ns += (1 - owed_share) * live_ns;
            work->word_paced_ns -= live_ns;
            work->off_heap_paced_ns += live_ns;
            work->off_heap_owed_ns += owed_share * live_ns;
        } else if (trigger->reason == REASON_COMPACTION) {
            of[DRIVER_MAJOR_BLOCKS].cost_ns -= dead_sweep_ns(terms, phase_ns);
            of[DRIVER_MAJOR_WORDS].cost_ns -= live_ns;
            double check_ns = live_ns + dead_sweep_ns(terms, phase_ns),
                   hastened = terms->process->hastened_check_share;
            of[DRIVER_SWELLING_WORDS].cost_ns += (1 - hastened) * check_ns;
            of[DRIVER_MAJOR_OFF_HEAP_BYTES].cost_ns += hastened * check_ns;
            work->off_heap_paced_ns += hastened * check_ns;
            work->word_paced_ns -= live_ns;
        }
    }
}

struct amounts {
    double of[DRIVER_COUNT];
};

static struct amounts amounts_of_sample(const struct blame *blame, const struct terms *terms,
                                        const struct sample *sample)
{
    struct sample_estimate estimate = strata_estimate(blame->strata, sample);
    struct amounts amounts = {0};
    if (sample->kind == SAMPLE_OFF_HEAP) {
        /* Memory past this weighs on the major heap at once. */
        double young_bytes = parameter_or_zero(terms->process->parameters->custom_minor_max_bytes);
        double young_share = fmin(young_bytes / fmax((double)sample->unit, 1), 1);
        amounts.of[DRIVER_YOUNG_OFF_HEAP_BYTES] = estimate.amount;
        amounts.of[DRIVER_MAJOR_OFF_HEAP_BYTES] =
            estimate.amount * (sample->fate == FATE_DIED_YOUNG ? 1 - young_share : 1);
        return amounts;
    }
    bool is_minor = sample->kind == SAMPLE_MINOR;
    double major_words = is_minor ? estimate.promoted_words : estimate.amount;
    uint64_t block_words = sample->block_words ? sample->block_words : MAX(sample->unit, 1);
    amounts.of[DRIVER_MINOR_WORDS] = is_minor ? estimate.amount : 0;
    amounts.of[DRIVER_PROMOTED_WORDS] =
        estimate.promoted_words * (1 + COPY_WORDS_PER_BLOCK / (double)block_words);
    amounts.of[DRIVER_MAJOR_WORDS] = major_words;
    amounts.of[DRIVER_MAJOR_BLOCKS] = major_words / (double)block_words;
    amounts.of[DRIVER_SWELLING_WORDS] = major_words * terms->swelling_share;
    return amounts;
}

static struct amounts amounts_of_clue(const struct terms *terms, const struct clue *clue)
{
    double pressure = clue->kind == CLUE_PRESSURE ? (double)clue->weight : 0;
    return (struct amounts){
        .of[DRIVER_YOUNG_OFF_HEAP_BYTES] = pressure * terms->young_bytes_per_pressure,
        .of[DRIVER_MAJOR_OFF_HEAP_BYTES] = pressure * terms->major_bytes_per_pressure};
}

static void book_amounts(struct driver_sums *drivers, struct amounts amounts, bool has_survived)
{
    for (int driver = 0; driver < DRIVER_COUNT; driver++) {
        drivers->of[driver].amount += amounts.of[driver];
        drivers->of[driver].samples +=
            amounts.of[driver] > 0 && (has_survived || driver == DRIVER_MINOR_WORDS);
    }
}

static void book_interval(struct blame *blame, size_t position, const struct interval *interval)
{
    struct driver_sums *drivers = &blame->drivers[position];
    const struct terms *terms = &blame->terms[position];
    book_costs(drivers, &blame->work, terms, interval);
    arreach (sample, interval->samples)
        book_amounts(drivers, amounts_of_sample(blame, terms, sample),
                     sample->kind != SAMPLE_MINOR || sample->fate == FATE_MAJOR);
    arreach (clue, interval->clues)
        book_amounts(drivers, amounts_of_clue(terms, clue), true);
    for (int driver = 0; driver < DRIVER_COUNT; driver++)
        drivers->of[driver].cycle_ends = (double)interval->usage.major_cycles;
}

static double paid_ns(const struct driver_sums *drivers, struct amounts amounts, enum driver driver)
{
    return amounts.of[driver] * drivers->of[driver].price_ns;
}

static double entering_ns(const struct driver_sums *drivers, struct amounts amounts)
{
    return paid_ns(drivers, amounts, DRIVER_PROMOTED_WORDS) +
           paid_ns(drivers, amounts, DRIVER_MAJOR_WORDS) +
           paid_ns(drivers, amounts, DRIVER_MAJOR_BLOCKS);
}

/* Moves the cost of that promotion to those who brought it on. */
static void pass_on_promotion(struct blame *blame, size_t position, const struct interval *interval,
                              struct cause_bill *causes)
{
    struct terms *terms = &blame->terms[position];
    if (terms->passed_on_share == 0)
        return;
    struct driver_sums *drivers = &blame->drivers[position];
    double ns = 0;
    arreach (sample, interval->samples)
        if (sample->kind == SAMPLE_MINOR)
            ns += entering_ns(drivers, amounts_of_sample(blame, terms, sample));
    struct passed_words words = passed_words_of(interval);
    terms->ns_per_early_word =
        ns * terms->passed_on_share / (words.forced + words.off_heap + words.weak);
    drivers->of[DRIVER_YOUNG_OFF_HEAP_BYTES].cost_ns += terms->ns_per_early_word * words.off_heap;
    causes->ns[CAUSE_EPHEMERONS] += terms->ns_per_early_word * words.weak;
}

/* C code can also speed the collector up by calls that gcblame does not see. */
static double explained_off_heap_share(const struct blame *blame, size_t first, size_t count,
                                       const struct totals *totals)
{
    double explained_cycles = 0, paced_ns = 0;
    for (size_t i = first; i < first + count; i++) {
        const struct driver_sum *sum = &blame->drivers[i].of[DRIVER_MAJOR_OFF_HEAP_BYTES];
        double cycle_bytes = blame->terms[i].major_bytes_per_pressure * PRESSURE_OF_A_COLLECTION;
        explained_cycles += cycle_bytes > 0 ? sum->amount / cycle_bytes : sum->amount;
        paced_ns += sum->cost_ns;
    }
    double share =
        share_of(explained_cycles,
                 (double)totals->major_cycles * share_of(paced_ns, cycle_ns(totals->phase_cpu_ns)));
    return share < MIN_EXPLAINED_SHARE ? share : 1;
}

static void price_process(struct blame *blame, const struct gc_parameters *parameters,
                          const struct interval *const *all, size_t first, size_t count)
{
    const struct interval *const *intervals = all + first;
    struct totals totals = {0};
    for (size_t i = 0; i < count; i++)
        totals_add_interval(&totals, intervals[i]);
    struct process_terms *process = &blame->processes[first];
    process->parameters = parameters;
    terms_compute(process, blame->terms + first, &totals, intervals, count, &blame->weak);
    for (size_t i = 0; i < count; i++)
        book_interval(blame, first + i, intervals[i]);

    for (int driver = 0; driver < DRIVER_COUNT; driver++) {
        for (size_t i = 0; driver == DRIVER_YOUNG_OFF_HEAP_BYTES && i < count; i++)
            pass_on_promotion(blame, first + i, intervals[i], &process->causes);
        drivers_set_prices(blame->drivers + first, count, driver,
                           driver == DRIVER_MAJOR_OFF_HEAP_BYTES
                               ? explained_off_heap_share(blame, first, count, &totals)
                               : strata_traced_share(blame->strata));
    }
}

struct blame *blame_compute(const struct profile *profile, const struct interval *const *intervals,
                            const struct strata *strata)
{
    struct blame *blame = memory_zeroed(1, sizeof *blame);
    blame->strata = strata;
    weak_stacks_init(&blame->weak, profile);
    blame->processes = memory_zeroed(arrlenu(intervals), sizeof *blame->processes);
    blame->terms = memory_zeroed(arrlenu(intervals), sizeof *blame->terms);
    blame->drivers = memory_zeroed(arrlenu(intervals), sizeof *blame->drivers);
    for (size_t first = 0, count; first < arrlenu(intervals); first += count) {
        count = intervals_of_process(intervals, first);
        price_process(blame, &profile->processes[intervals[first]->usage.process].parameters,
                      intervals, first, count);
    }
    return blame;
}

void blame_free(struct blame *blame)
{
    weak_stacks_free(&blame->weak);
    free(blame->processes);
    free(blame->terms);
    free(blame->drivers);
    free(blame);
}

struct cycle_work blame_cycle_work(const struct blame *blame)
{
    return blame->work;
}

static void charge_off_heap(struct cost *cost, const struct driver_sums *drivers,
                            struct amounts amounts)
{
    double paced_ns = paid_ns(drivers, amounts, DRIVER_MAJOR_OFF_HEAP_BYTES);
    cost_charge(cost, CHARGE_OFF_HEAP,
                paced_ns + paid_ns(drivers, amounts, DRIVER_YOUNG_OFF_HEAP_BYTES));
    cost->levers[LEVER_OFF_HEAP_PACED_NS] += (float)paced_ns;
}

/* Over many samples, the share of promotion that rarer collections would avoid: all of it, less
 * what the oldest blocks say would survive anyway. */
static double avoidable_share(const struct process_terms *process, const struct sample *sample)
{
    if (sample->kind != SAMPLE_MINOR || !sample->room || sample->fate != FATE_MAJOR)
        return 0;
    return (double)sample->room > (1 - OLD_PART_OF_MINOR_HEAP * process->minor_heap_fill) * ALL_ROOM
               ? 1 - 1 / OLD_PART_OF_MINOR_HEAP
               : 1;
}

void blame_sample(struct cost *cost, struct blame *blame, size_t position,
                  const struct sample *sample)
{
    const struct terms *terms = &blame->terms[position];
    const struct driver_sums *drivers = &blame->drivers[position];
    struct amounts amounts = amounts_of_sample(blame, terms, sample);
    bool is_minor = sample->kind == SAMPLE_MINOR;
    double own_share = is_minor ? 1 - terms->passed_on_share : 1;
    double entered_ns = own_share * entering_ns(drivers, amounts);
    cost_charge(cost, CHARGE_YOUNG_WORDS, paid_ns(drivers, amounts, DRIVER_MINOR_WORDS));
    cost_charge(cost, is_minor ? CHARGE_PROMOTION : CHARGE_DIRECT, entered_ns);
    cost_charge(cost, CHARGE_COMPACTION, paid_ns(drivers, amounts, DRIVER_SWELLING_WORDS));
    charge_off_heap(cost, drivers, amounts);
    if (sample_is_weak(&blame->weak, sample))
        causes_charge_weak(cost, &terms->process->causes, sample);
    cost->levers[LEVER_WORD_PACED_NS] +=
        (float)(own_share * paid_ns(drivers, amounts, DRIVER_MAJOR_WORDS));
    cost->levers[LEVER_PER_COLLECTION_NS] +=
        (float)(entered_ns * avoidable_share(terms->process, sample));
    cost->variance[METRIC_GC_NS] = pow(cost->value[METRIC_GC_NS], 2) * sample_uncertainty(sample);
}

void blame_clue(struct cost *cost, const struct blame *blame, size_t position,
                const struct clue *clue)
{
    const struct terms *terms = &blame->terms[position];
    charge_off_heap(cost, &blame->drivers[position], amounts_of_clue(terms, clue));
    causes_charge_clue(cost, &terms->process->causes, clue);
    cost->levers[LEVER_MARKING_NS] += clue->kind == CLUE_MARKING ? (float)clue->weight : 0;
    cost->levers[LEVER_FINALISED_WORDS] += clue->kind == CLUE_FINALISER ? (float)clue->weight : 0;
}

void blame_trigger(struct cost *cost, const struct blame *blame, size_t position,
                   const struct trigger *trigger)
{
    if (!forces_minor_collection(trigger->reason) || trigger->reason == REASON_OFF_HEAP)
        return;
    const struct terms *terms = &blame->terms[position];
    const uint64_t *phase_ns = trigger->phase_cpu_ns;
    double ns = roots_ns(terms, phase_ns) +
                terms->ns_per_early_word * (double)trigger->early_promoted_words;
    if (trigger->reason != REASON_EXPLICIT) {
        cost_charge(cost,
                    trigger->reason == REASON_RUNTIME ? CHARGE_FORCED_MINOR : CHARGE_REMEMBERED_SET,
                    ns);
        return;
    }
    double forced_share = 1 - terms->process->owed_share;
    ns += forced_share * (live_cycle_ns(terms, phase_ns) + dead_sweep_ns(terms, phase_ns)) +
          (double)phase_ns[PHASE_COMPACT] + (double)phase_ns[PHASE_SYNC] +
          (double)phase_ns[PHASE_OTHER];
    cost_charge(cost, CHARGE_EXPLICIT, ns);
    cost->levers[LEVER_EXPLICIT_CYCLE_NS] += (float)(forced_share * live_cycle_ns(terms, phase_ns));
}
