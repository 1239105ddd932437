#include "analysis/terms.h"

#include "analysis/minor_fit.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* Sweeping frees a dead word in the time that it steps over this many live ones. At the usual pace
 * of cycles, that makes freeing 70% of it. */
#define LIVE_WORDS_PER_DEAD 3.0
#define USUAL_DEAD_SWEEP_SHARE 0.7

/* What forces major work always answers for this much of it. */
#define MIN_FORCED_SHARE 0.5

/* The heap may have grown and shrunk again within one interval. */
#define MIN_SWELLING_SHARE 0.01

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
    double overhead = parameter_or_zero(process->parameters->space_overhead) / 100;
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

/* At the end of a cycle OCaml 4 may run another, to see whether to compact. If it does so in vain
 * after most cycles, those follow the pace of cycles, whatever the heap does. */
static double hastened_check_share(const struct totals *totals,
                                   const struct interval *const *intervals, size_t count)
{
    double checks = 0, off_heap_ns = 0, other_ns = cycle_ns(totals->phase_cpu_ns);
    for (size_t i = 0; i < count; i++) {
        arreach (trigger, intervals[i]->triggers) {
            if (trigger->reason == REASON_COMPACTION) {
                checks += (double)trigger->pauses;
                other_ns -= cycle_ns(trigger->phase_cpu_ns);
            } else if (trigger->reason == REASON_OFF_HEAP) {
                off_heap_ns += cycle_ns(trigger->phase_cpu_ns);
            }
        }
    }
    double in_vain = checks - (double)totals->compactions,
           paced = (double)totals->major_cycles - checks;
    return 2 * in_vain > paced && off_heap_ns > 0
               ? fmin(in_vain / checks * off_heap_ns / other_ns, 1)
               : 0;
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
                     1 - lifetime_words / parameter_or_zero(parameters->minor_heap_words)),
                0);
}

bool forces_minor_collection(uint64_t reason)
{
    return reason == REASON_EXPLICIT || reason == REASON_OFF_HEAP ||
           reason == REASON_REMEMBERED_SET || reason == REASON_RUNTIME;
}

double terms_swelling_share(const struct interval *interval, const struct interval *before)
{
    double entered_words = 0;
    arreach (domain, interval->domains)
        entered_words += (double)domain->promoted_words + (double)domain->direct_words;
    double growth_words =
        (double)interval->usage.heap_words - (before ? (double)before->usage.heap_words : 0);
    return CLAMP(growth_words / fmax(entered_words, 1), MIN_SWELLING_SHARE, 1);
}

/* The runtime's own rate, from custom.c. */
double terms_bytes_per_pressure(const struct gc_parameters *parameters,
                                const struct interval *interval)
{
    return (double)interval->usage.heap_words * WORD_BYTES / 150 *
           parameter_or_zero(parameters->custom_major_ratio) / PRESSURE_OF_A_COLLECTION;
}

struct passed_words passed_words_of(const struct interval *interval)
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

    double young_bytes = parameter_or_zero(parameters->minor_heap_words) * WORD_BYTES / 100 *
                         parameter_or_zero(parameters->custom_minor_ratio);
    return (struct terms){
        .process = process,
        .copying_share = copying_share,
        .roots_share = 1 - causes.of_minor - copying_share,
        .marking_share = 1 - causes.of_marking,
        .young_bytes_per_pressure = young_bytes / PRESSURE_OF_A_COLLECTION,
        .major_bytes_per_pressure = terms_bytes_per_pressure(parameters, interval),
        .passed_on_share = passed_on * process->short_lived_share,
    };
}

void terms_compute(struct process_terms *process, struct terms *terms, const struct totals *totals,
                   const struct interval *const *intervals, size_t count, struct weak_stacks *weak)
{
    const struct gc_parameters *parameters = process->parameters;
    struct cause_shares *cause_shares = memory_zeroed(count, sizeof *cause_shares);
    process->causes = causes_bill(cause_shares, intervals, count, weak);
    process->short_lived_share = short_lived_share(parameters, totals, intervals, count);
    process->minor_heap_fill = fmin(
        share_of((double)totals->minor_words, (double)totals->minor_collections *
                                                  parameter_or_zero(parameters->minor_heap_words)),
        1);
    process->hastened_check_share = hastened_check_share(totals, intervals, count);
    judge_cycles(process, totals, intervals, count);
    struct minor_fit fit = minor_fit_compute(parameters, intervals, count);
    for (size_t i = 0; i < count; i++) {
        terms[i] = terms_of(process, intervals[i], fit, cause_shares[i]);
        terms[i].swelling_share = terms_swelling_share(intervals[i], i ? intervals[i - 1] : NULL);
    }
    free(cause_shares);
}
