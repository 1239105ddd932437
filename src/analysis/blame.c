#include "analysis/blame.h"

#include "analysis/drivers.h"
#include "analysis/minor_fit.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* Finding room for a promoted block takes as long as copying this many of its words. */
#define COPY_WORDS_PER_BLOCK 6.0

/* Sweeping frees a dead word in the time that it steps over this many live ones. At the usual pace
 * of cycles, that makes freeing 70% of it. */
#define LIVE_WORDS_PER_DEAD 3.0
#define USUAL_DEAD_SWEEP_SHARE 0.7

/* What forces major work always answers for this much of it. */
#define MIN_FORCED_SHARE 0.5

/* Off-heap bytes that explain fewer of the cycles paced for them pay only for their own. */
#define MIN_EXPLAINED_SHARE 0.25

/* The heap may have grown and shrunk again within one interval. */
#define MIN_SWELLING_SHARE 0.01

/* Blocks born in this first part of what a minor collection finds, and that survive it, would
 * survive a larger minor heap too. */
#define OLD_PART_OF_MINOR_HEAP (1 / 3.0)

/* What holds throughout one process. */
struct process_terms {
    const struct gc_parameters *parameters;
    struct cause_bill causes;
    double owed_share; /* of forced marking and sweeping: words would have paced it anyway */
    double short_lived_share, dead_sweep_share;
    double minor_heap_fill; /* at the mean collection: the end of a cycle brings one on early */
};

/* What holds in one interval. */
struct terms {
    const struct process_terms *process;
    double copying_share, roots_share; /* of minor time; causes have the rest */
    double marking_share;              /* likewise, of the mark phase */
    double swelling_share;
    double young_bytes_per_pressure, major_bytes_per_pressure;
    double passed_on_share; /* of promotion: it would not have been, but for another line */
    double ns_per_early_word;
};

struct blame {
    const struct strata *strata;
    struct weak_stacks weak;
    struct process_terms *processes; /* by the position of the first interval */
    struct terms *terms;
    struct driver_sums *drivers;
    struct cycle_work work;
};

static double roots_ns(const struct terms *terms, const uint64_t phase_ns[PHASE_COUNT])
{
    return (double)phase_ns[PHASE_MINOR] * terms->roots_share;
}

static double copying_ns(const struct terms *terms, const uint64_t phase_ns[PHASE_COUNT])
{
    return (double)phase_ns[PHASE_MINOR] * terms->copying_share;
}

static double dead_sweep_ns(const struct terms *terms, const uint64_t phase_ns[PHASE_COUNT])
{
    return (double)phase_ns[PHASE_SWEEP] * terms->process->dead_sweep_share;
}

static double live_cycle_ns(const struct terms *terms, const uint64_t phase_ns[PHASE_COUNT])
{
    return (double)phase_ns[PHASE_MARK] * terms->marking_share + (double)phase_ns[PHASE_SWEEP] -
           dead_sweep_ns(terms, phase_ns);
}

static double cycle_ns(const uint64_t phase_ns[PHASE_COUNT])
{
    return (double)phase_ns[PHASE_MARK] + (double)phase_ns[PHASE_SWEEP];
}

static double parameter(uint64_t value)
{
    return value == PARAMETER_ABSENT ? 0 : (double)value;
}

/* Added up over cycles. */
static double marked_words_of(const struct interval *const *intervals, size_t count,
                              double overhead)
{
    double live_words = 0, marked_words = 0;
    for (size_t i = 0; i < count; i++) {
        const struct usage *usage = &intervals[i]->usage;
        if (usage->census_ns)
            live_words = census_live_words(intervals[i]);
        marked_words += (double)usage->major_cycles *
                        fmax(live_words, (double)usage->heap_words / (1 + overhead));
    }
    return marked_words;
}

/* A cycle that is forced, by a call or by off-heap pressure, also does the work that words entering
 * the major heap would have paced: one cycle for each o/150 of the live words (major_gc.c). */
static void judge_cycles(struct process_terms *process, const struct totals *totals,
                         const struct interval *const *intervals, size_t count)
{
    double overhead = parameter(process->parameters->space_overhead) / 100;
    double marked_words = marked_words_of(intervals, count, overhead), forced_ns = 0;
    double entered_words = (double)totals->promoted_words + (double)totals->direct_words;
    for (size_t i = 0; i < count; i++)
        arreach (trigger, intervals[i]->triggers)
            if (trigger->reason == REASON_EXPLICIT || trigger->reason == REASON_OFF_HEAP)
                forced_ns += cycle_ns(trigger->phase_cpu_ns);
    process->dead_sweep_share = USUAL_DEAD_SWEEP_SHARE;
    if (forced_ns == 0 || marked_words == 0 || overhead == 0)
        return;
    double all_ns = cycle_ns(totals->phase_cpu_ns);
    double owed_ns = entered_words * 1.5 / overhead * all_ns / marked_words;
    process->owed_share =
        CLAMP((owed_ns - (all_ns - forced_ns)) / forced_ns, 0, 1 - MIN_FORCED_SHARE);
    double dead_words = LIVE_WORDS_PER_DEAD * entered_words;
    process->dead_sweep_share =
        fmin(dead_words / (dead_words + marked_words), USUAL_DEAD_SWEEP_SHARE);
}

/* Of promoted words. A cycle may find them alive by chance, but if so few are alive at any time
 * that the mean one does not last for a minor heap, that is proof too. */
static double short_lived_share(const struct gc_parameters *parameters, const struct totals *totals,
                                const struct interval *const *intervals, size_t count)
{
    double live_words = 0, censuses = 0;
    for (size_t i = 0; i < count; i++) {
        live_words += census_live_words(intervals[i]);
        censuses += intervals[i]->usage.census_ns != 0;
    }
    double lifetime_words =
        live_words / censuses * (double)totals->minor_words / (double)totals->promoted_words;
    return fmax(fmax(totals_short_lived_share(totals),
                     1 - lifetime_words / parameter(parameters->minor_heap_words)),
                0);
}

static bool forces_minor_collection(uint64_t reason)
{
    return reason == REASON_EXPLICIT || reason == REASON_OFF_HEAP ||
           reason == REASON_REMEMBERED_SET || reason == REASON_RUNTIME;
}

double blame_swelling_share(const struct interval *interval, const struct interval *before)
{
    double entered_words = 0;
    arreach (domain, interval->domains)
        entered_words += (double)domain->promoted_words + (double)domain->direct_words;
    double growth_words =
        (double)interval->usage.heap_words - (before ? (double)before->usage.heap_words : 0);
    return CLAMP(growth_words / fmax(entered_words, 1), MIN_SWELLING_SHARE, 1);
}

/* The runtime's own rate, from custom.c. */
double blame_bytes_per_pressure(const struct gc_parameters *parameters,
                                const struct interval *interval)
{
    return (double)interval->usage.heap_words * WORD_BYTES / 150 *
           parameter(parameters->custom_major_ratio) / PRESSURE_OF_A_COLLECTION;
}

/* The promoted words of an interval that another line brought on, if they were about to die. */
struct passed_words {
    double promoted, forced, off_heap, weak;
};

static struct passed_words passed_words_of(const struct interval *interval)
{
    struct passed_words words = {0};
    arreach (domain, interval->domains)
        words.promoted += (double)domain->promoted_words;
    arreach (trigger, interval->triggers)
        if (trigger->reason == REASON_OFF_HEAP)
            words.off_heap += (double)trigger->early_promoted_words;
        else if (forces_minor_collection(trigger->reason) && trigger->stack)
            words.forced += (double)trigger->early_promoted_words;
    arreach (cause, interval->causes)
        words.weak += cause->cause == CAUSE_EPHEMERONS ? (double)cause->load : 0;
    return words;
}

static struct terms terms_of(const struct process_terms *process, const struct interval *interval,
                             struct minor_fit fit, struct cause_shares causes)
{
    const struct gc_parameters *parameters = process->parameters;
    struct passed_words words = passed_words_of(interval);
    double copying_share = fmin(minor_fit_copying_share(fit, interval), 1 - causes.of_minor);
    double passed_on =
        fmin((words.forced + words.off_heap + words.weak) / fmax(words.promoted, 1), 1);

    double young_bytes = parameter(parameters->minor_heap_words) * WORD_BYTES / 100 *
                         parameter(parameters->custom_minor_ratio);
    return (struct terms){
        .process = process,
        .copying_share = copying_share,
        .roots_share = 1 - causes.of_minor - copying_share,
        .marking_share = 1 - causes.of_marking,
        .young_bytes_per_pressure = young_bytes / PRESSURE_OF_A_COLLECTION,
        .major_bytes_per_pressure = blame_bytes_per_pressure(parameters, interval),
        .passed_on_share = passed_on * process->short_lived_share,
    };
}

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
            of[DRIVER_SWELLING_WORDS].cost_ns += live_ns + dead_sweep_ns(terms, phase_ns);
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
        double young_bytes = parameter(terms->process->parameters->custom_minor_max_bytes);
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
    struct cause_shares *cause_shares = memory_zeroed(count, sizeof *cause_shares);
    struct process_terms *process = &blame->processes[first];
    *process = (struct process_terms){
        .parameters = parameters,
        .causes = causes_bill(cause_shares, intervals, count, &blame->weak),
        .short_lived_share = short_lived_share(parameters, &totals, intervals, count),
        .minor_heap_fill =
            fmin(share_of((double)totals.minor_words, (double)totals.minor_collections *
                                                          parameter(parameters->minor_heap_words)),
                 1)};
    judge_cycles(process, &totals, intervals, count);
    struct minor_fit fit = minor_fit_compute(intervals, count);
    for (size_t i = 0; i < count; i++) {
        blame->terms[first + i] = terms_of(process, intervals[i], fit, cause_shares[i]);
        blame->terms[first + i].swelling_share =
            blame_swelling_share(intervals[i], i ? intervals[i - 1] : NULL);
        book_interval(blame, first + i, intervals[i]);
    }
    free(cause_shares);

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
