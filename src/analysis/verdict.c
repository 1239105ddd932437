#include "analysis/verdict.h"

#include "analysis/names.h"
#include "base/containers.h"

#include <math.h>

/* Sampling alone then fails about one check in 30,000. */
#define ERRORS_TO_FAIL 4
#define MIN_COVERED_SHARE 0.5

enum { MAX_CULPRITS = 5 };

static enum grouping grouping_of(const struct budget *budget)
{
    return budget->function && !budget->has_callees ? GROUP_BY_LINE : GROUP_BY_CALLER;
}

static void add_culprit(struct verdict *verdict, const struct group *place, struct change change)
{
    bool is_counted = grouping_of(&verdict->budget) == GROUP_BY_CALLER ||
                      name_is_within(place->name, verdict->budget.function);
    if (is_counted && arrlen(verdict->culprits) < MAX_CULPRITS)
        arrput(verdict->culprits, ((struct culprit){*place, change}));
}

static void add_grown(struct verdict *verdict, const struct analysis *before,
                      const struct analysis *after, enum grouping grouping)
{
    struct diff diff;
    diff_compute(&diff, before, after, grouping, budget_line_metric(&verdict->budget));
    arreach (row, diff.rows)
        if (row->change.is_real && row->change.after > row->change.before)
            add_culprit(verdict, row->after, row->change);
    diff_free(&diff);
    verdict->have_culprits_grown = verdict->culprits;
}

static void add_largest(struct verdict *verdict, const struct analysis *analysis)
{
    enum metric metric = budget_line_metric(&verdict->budget);
    struct groups groups;
    groups_compute(&groups, analysis, grouping_of(&verdict->budget));
    groups_sort(&groups, metric, false);
    arreach (row, groups.rows)
        if (cost_value(&row->self, metric) > 0)
            add_culprit(verdict, row,
                        (struct change){NAN, cost_value(&row->self, metric),
                                        .error = cost_standard_error(&row->self, metric)});
    groups_free(&groups);
}

/* On failure there is nothing to free. */
static bool narrow(struct analysis *out, const struct analysis *whole, const struct budget *budget)
{
    struct selection selection = whole->selection;
    selection.focus = budget->function;
    return analysis_measures(whole, budget_line_metric(budget)) &&
           analysis_run(out, whole->profile, &selection, &(struct error){0});
}

static void find_culprits(struct verdict *verdict, const struct analysis *whole,
                          const struct analysis *baseline)
{
    struct analysis before, after;
    if (!narrow(&after, whole, &verdict->budget))
        return;
    if (baseline && narrow(&before, baseline, &verdict->budget)) {
        add_grown(verdict, &before, &after, grouping_of(&verdict->budget));
        /* Exact words show a change in library code that is too small for samples. */
        if (!verdict->culprits && !verdict->budget.function)
            add_grown(verdict, &before, &after, GROUP_BY_LINE);
        analysis_free(&before);
    }
    if (!verdict->culprits)
        add_largest(verdict, &after);
    analysis_free(&after);
}

bool verdict_judge(struct verdict *verdict, const struct analysis *whole,
                   const struct analysis *baseline, struct error *err)
{
    const struct budget *budget = &verdict->budget;
    struct spending before = {.value = NAN};
    if (!budget_measure(&verdict->spending, budget, whole, err) ||
        (baseline && !budget_measure(&before, budget, baseline, err)))
        return false;
    verdict->is_absent = !budget_is_in_profile(budget, whole->profile);
    verdict->baseline = before.value;
    verdict->limit = budget->limit;
    verdict->error = verdict->spending.error;
    double margin = 0;
    if (budget->relation != LIMIT_ABSOLUTE) {
        double factor = budget->relation == LIMIT_ADDED_SHARE ? 1 + budget->limit : 1;
        verdict->limit =
            before.value * factor + (budget->relation == LIMIT_ADDED ? budget->limit : 0);
        if (budget->unit != BUDGET_SHARE)
            verdict->limit = floor(verdict->limit * (1 + 1e-15));
        verdict->error = hypot(verdict->error, factor * before.error);
        if (before.basis == BASIS_ESTIMATE)
            verdict->spending.basis = BASIS_ESTIMATE;
        margin = ERRORS_TO_FAIL * verdict->error;
    }
    double excess = verdict->spending.value - verdict->limit;
    verdict->outcome = excess > margin ? VERDICT_OVER : excess > 0 ? VERDICT_UNSURE : VERDICT_OK;
    if (verdict->outcome == VERDICT_OVER)
        find_culprits(verdict, whole, baseline);
    return true;
}

void verdict_free(struct verdict *verdict)
{
    free(verdict->text);
    budget_free(&verdict->budget);
    arrfree(verdict->culprits);
}

bool verdict_covers_little(const struct verdict *verdict)
{
    return verdict->spending.value < MIN_COVERED_SHARE * verdict->spending.with_callees;
}

const struct process *verdict_failed_process(const struct profile *profile)
{
    arreach (process, profile->processes)
        if (process->is_launched && process->end != END_EXECUTED &&
            (process->end != END_EXITED || process->end_code))
            return process;
    return NULL;
}
