#include "analysis/analysis.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>
#include <string.h>

/* Puts costs on stacks. */
struct charger {
    struct analysis *analysis;

    struct blame *blame;
    uint32_t *position_of_stack; /* in analysis->stacks, plus 1 */
    bool *is_overhead;           /* per stack: in the collector or the agent; NULL until needed */
};

/* One bool per stack: whether it has a marked frame. Frees the marks, one per frame. */
static bool *stacks_through(const struct profile *profile, bool *is_marked)
{
    bool *passes = memory_zeroed(arrlenu(profile->stacks), sizeof *passes);
    for (size_t i = 1; i < arrlenu(profile->stacks); i++)
        passes[i] = is_marked[profile->stacks[i].frame] || passes[profile->stacks[i].caller];
    free(is_marked);
    return passes;
}

static bool *overhead_stacks(const struct profile *profile)
{
    bool *is_marked = memory_zeroed(arrlenu(profile->frames), sizeof *is_marked);
    for (size_t i = 1; i < arrlenu(profile->frames); i++)
        is_marked[i] =
            profile->frames[i].kind == FRAME_GC || profile->frames[i].kind == FRAME_AGENT;
    return stacks_through(profile, is_marked);
}

static bool find_focus(struct analysis *analysis, struct error *err)
{
    const struct profile *profile = analysis->profile;
    const char *focus = analysis->selection.focus;
    if (!focus || selection_names_program(&analysis->selection, profile))
        return true;

    bool *is_marked = memory_zeroed(arrlenu(profile->frames), sizeof *is_marked);
    bool has_match = false;
    const char *similar = NULL;
    for (size_t i = 1; i < arrlenu(profile->frames); i++) {
        const char *function = profile->strings[profile->frames[i].function];
        is_marked[i] = name_is_within(function, focus);
        has_match |= is_marked[i];
        if (!similar && *focus && strcasestr(function, focus))
            similar = function;
    }
    analysis->is_stack_in_focus = stacks_through(profile, is_marked);
    if (has_match)
        return true;
    if (similar)
        return error_set(err, "--focus %s matches nothing in the profile; did you mean %s?", focus,
                         similar);
    return error_set(err, "--focus %s matches no %s in the profile; %s", focus,
                     profile->session.has_lines ? "function, module or program" : "program",
                     profile->session.has_lines
                         ? "see their names with gcblame report --by function"
                         : "functions need gcblame record");
}

bool analysis_is_in_focus(const struct analysis *analysis, uint64_t stack)
{
    return !analysis->is_stack_in_focus || analysis->is_stack_in_focus[stack];
}

static void charge(struct charger *charger, uint64_t stack, const struct cost *cost)
{
    struct analysis *analysis = charger->analysis;
    if (!analysis_is_in_focus(analysis, stack)) {
        cost_add(&analysis->whole, cost);
        return;
    }
    cost_add(&analysis->focused, cost);
    uint32_t *position = &charger->position_of_stack[stack];
    if (*position) {
        cost_add(&analysis->stacks[*position - 1].cost, cost);
    } else {
        arrput(analysis->stacks, ((struct stack_cost){stack, *cost}));
        *position = (uint32_t)arrlen(analysis->stacks);
    }
}

static void charge_allocations(struct charger *charger, const struct interval *interval,
                               size_t position, struct strata *strata)
{
    struct cost cost;
    arreach (sample, interval->samples) {
        strata_take_sample(strata, sample, &cost);
        blame_sample(&cost, charger->blame, position, sample);
        charge(charger, sample->stack, &cost);
    }
    arreach (words, interval->sites)
        if (strata_take_unsampled(strata, words, &cost))
            charge(charger, words->site, &cost);
}

static void charge_triggers(struct charger *charger, const struct interval *interval,
                            size_t position)
{
    arreach (trigger, interval->triggers) {
        if (!trigger->stack)
            continue;
        struct cost cost = cost_of_trigger(trigger);
        blame_trigger(&cost, charger->blame, position, trigger);
        charge(charger, trigger->stack, &cost);
    }
}

static void charge_clues(struct charger *charger, const struct interval *interval, size_t position)
{
    arreach (clue, interval->clues) {
        struct cost cost = {0};
        blame_clue(&cost, charger->blame, position, clue);
        charge(charger, clue->stack, &cost);
    }
    float cycles = (float)MAX(interval->usage.major_cycles, 1);
    arreach (live, interval->live)
        charge(charger, live->stack,
               &(struct cost){.levers[LEVER_HELD_WORDS] = cycles * (float)live->words});
}

static void charge_cpu(struct charger *charger, const struct interval *interval)
{
    arreach (samples, interval->cpu_samples) {
        if (!charger->is_overhead)
            charger->is_overhead = overhead_stacks(charger->analysis->profile);
        double weight = (double)samples->weight;
        double variance = weight * weight / (double)MAX(samples->samples, 1);
        struct cost cost = {.value[METRIC_CPU] = weight, .variance[METRIC_CPU] = variance};
        if (!charger->is_overhead[samples->stack]) {
            cost.value[METRIC_OWN_CPU] = weight;
            cost.variance[METRIC_OWN_CPU] = variance;
        }
        charge(charger, samples->stack, &cost);
    }
}

static void charge_census(struct charger *charger, const struct interval *census,
                          enum metric metric)
{
    arreach (live, census->live) {
        struct cost cost = {0};
        cost.value[metric] = (double)live->words;
        cost.variance[metric] = pow((double)live->error_words, 2);
        if (metric == METRIC_LIVE_WORDS) {
            cost.value[METRIC_OFF_HEAP_LIVE_BYTES] = (double)live->off_heap_bytes;
            cost.variance[METRIC_OFF_HEAP_LIVE_BYTES] = pow((double)live->off_heap_error_bytes, 2);
        }
        charge(charger, live->stack, &cost);
    }
}

static void charge_live(struct charger *charger, const struct interval *const *intervals,
                        size_t count)
{
    const struct interval *last = NULL;
    const struct interval *peak = NULL;
    double peak_words = -1;
    for (size_t i = 0; i < count; i++) {
        if (!intervals[i]->usage.census_ns)
            continue;
        last = intervals[i];
        double words = census_live_words(last);
        if (words >= peak_words) {
            peak = last;
            peak_words = words;
        }
    }
    if (last && peak) {
        charge_census(charger, last, METRIC_LIVE_WORDS);
        charge_census(charger, peak, METRIC_PEAK_LIVE_WORDS);
    }
}

static void charge_stacks(struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    const struct interval **intervals = analysis->intervals;
    struct charger charger = {analysis, NULL,
                              memory_zeroed(arrlenu(profile->stacks), sizeof(uint32_t)), NULL};
    struct strata *strata = strata_compute(profile, intervals, analysis->summary.can_reconcile);
    charger.blame = blame_compute(profile, intervals, strata);
    analysis->cycle_work = blame_cycle_work(charger.blame);
    for (size_t i = 0; i < arrlenu(intervals); i++) {
        charge_allocations(&charger, intervals[i], i, strata);
        charge_triggers(&charger, intervals[i], i);
        charge_clues(&charger, intervals[i], i);
        charge_cpu(&charger, intervals[i]);
    }
    for (size_t first = 0, count; first < arrlenu(intervals); first += count) {
        count = intervals_of_process(intervals, first);
        charge_live(&charger, intervals + first, count);
    }
    cost_add(&analysis->whole, &analysis->focused);

    struct site_correction *corrections = strata_corrections(strata);
    arreach (correction, corrections)
        if (analysis_is_in_focus(analysis, correction->site))
            arrput(analysis->sites, *correction);
    arrfree(corrections);
    blame_free(charger.blame);
    strata_free(strata);
    free(charger.position_of_stack);
    free(charger.is_overhead);
}

static uint64_t busiest_process(const struct interval **intervals)
{
    uint64_t busiest = 0, most_ns = 0;
    for (size_t first = 0, count; first < arrlenu(intervals); first += count) {
        count = intervals_of_process(intervals, first);
        uint64_t ns = 0;
        for (size_t i = first; i < first + count; i++)
            arreach (domain, intervals[i]->domains)
                ns += phases_total(domain->phase_cpu_ns);
        busiest = ns >= most_ns ? intervals[first]->usage.process : busiest;
        most_ns = MAX(most_ns, ns);
    }
    return busiest;
}

bool analysis_run(struct analysis *out, const struct profile *profile,
                  const struct selection *selection, struct error *err)
{
    *out = (struct analysis){.profile = profile, .selection = *selection};
    out->intervals = selection_intervals(selection, profile);
    bool ok = find_focus(out, err);
    if (ok && !out->intervals && (selection->from_ns || selection->to_ns))
        ok = error_set(err,
                       "nothing was recorded in that range of time; --from and --to count from "
                       "the start of the recording, which lasted %.3f s",
                       (double)profile->session.wall_ns / NS_PER_S);
    if (!ok) {
        analysis_free(out);
        return false;
    }
    summary_compute(&out->summary, profile, selection);
    out->main_process = busiest_process(out->intervals);
    charge_stacks(out);
    out->unblamed_gc_ns = analysis_whole(out, METRIC_GC_NS) - out->whole.value[METRIC_GC_NS];
    return true;
}

void analysis_free(struct analysis *analysis)
{
    summary_free(&analysis->summary);
    arrfree(analysis->intervals);
    arrfree(analysis->stacks);
    arrfree(analysis->sites);
    free(analysis->is_stack_in_focus);
    *analysis = (struct analysis){0};
}

bool analysis_measures(const struct analysis *analysis, enum metric metric)
{
    const struct summary *summary = &analysis->summary;
    switch (metric) {
    case METRIC_CPU:
    case METRIC_OWN_CPU:
        return summary->totals.cpu_samples > 0;
    case METRIC_TRUE_COST_NS:
        return summary->totals.cpu_samples > 0 && !analysis->profile->session.cpu_event;
    case METRIC_LIVE_WORDS:
    case METRIC_PEAK_LIVE_WORDS:
        return summary->has_lines && summary->has_census;
    case METRIC_OFF_HEAP_LIVE_BYTES:
        return summary->has_lines && summary->has_census && summary->has_resident;
    case METRIC_BOXED_FLOAT_WORDS:
    case METRIC_BOXED_INT_WORDS:
    case METRIC_BOXED_WORDS:
        return summary->totals.samples > 0;
    default:
        return summary->has_lines;
    }
}

static double reconciled(const struct analysis *analysis, double counted_words)
{
    return analysis->summary.can_reconcile ? counted_words : 0;
}

double analysis_whole(const struct analysis *analysis, enum metric metric)
{
    const struct totals *totals = &analysis->summary.totals;
    double on_stacks = cost_value(&analysis->whole, metric);
    switch (metric) {
    case METRIC_MINOR_WORDS:
        return fmax(on_stacks, reconciled(analysis, (double)totals->minor_words));
    case METRIC_DIRECT_WORDS:
        return fmax(on_stacks, reconciled(analysis, (double)totals->direct_words));
    case METRIC_WORDS:
        return fmax(on_stacks, reconciled(analysis, totals_words(totals)));
    case METRIC_PROMOTED_WORDS:
        return fmax(on_stacks, (double)totals->promoted_words);
    case METRIC_GC_NS:
    case METRIC_EXPLICIT_GC_NS:
    case METRIC_TRIGGERED_GC_NS:
        return fmax(on_stacks, (double)totals->gc_cpu_ns);
    case METRIC_MINOR_COLLECTIONS:
        return fmax(on_stacks, (double)totals->minor_collections);
    case METRIC_MAJOR_SLICES:
        return fmax(on_stacks, (double)totals->major_slices);
    case METRIC_TRUE_COST_NS:
        return on_stacks + analysis->unblamed_gc_ns;
    default:
        return on_stacks;
    }
}

double analysis_share(const struct analysis *analysis, const struct cost *cost, enum metric metric)
{
    if (!analysis_measures(analysis, metric))
        return NAN;
    return share_of(cost_value(cost, metric), analysis_whole(analysis, metric));
}

double analysis_share_error(const struct analysis *analysis, const struct cost *cost,
                            enum metric metric)
{
    if (!analysis_measures(analysis, metric))
        return NAN;
    return share_of(cost_standard_error(cost, metric), analysis_whole(analysis, metric));
}

bool analysis_is_unsure(const struct analysis *analysis, const struct cost *cost,
                        enum metric metric)
{
    const double most_relative_error = 1 / 3.0, least_share_of_whole = 0.01;
    double error = cost_standard_error(cost, metric);
    return error > most_relative_error * cost_value(cost, metric) &&
           error >= least_share_of_whole * analysis_whole(analysis, metric);
}

uint64_t analysis_denser_sample_words(const struct analysis *analysis)
{
    const struct totals *totals = &analysis->summary.totals;
    double words = fmax(totals_words(totals) / (10 * fmax((double)totals->samples, 100)), 10);
    double unit = pow(10, floor(log10(words)));
    return (uint64_t)(floor(words / unit) * unit);
}
