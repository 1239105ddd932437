#include "analysis/triggers.h"

#include "base/containers.h"

#include <string.h>

static bool counts(const struct analysis *analysis, const struct trigger *trigger,
                   enum gc_reason reason)
{
    return trigger->reason == reason &&
           (!analysis->is_stack_in_focus || analysis->is_stack_in_focus[trigger->stack]);
}

static void group_one_reason(struct groups *out, const struct analysis *analysis,
                             enum gc_reason reason)
{
    struct analysis part = *analysis;
    part.stacks = NULL;
    part.sites = NULL;
    uint32_t *positions = memory_zeroed(arrlenu(analysis->profile->stacks), sizeof *positions);
    arreach (interval, analysis->intervals) {
        arreach (trigger, (*interval)->triggers) {
            if (!trigger->stack || !counts(analysis, trigger, reason))
                continue;
            if (!positions[trigger->stack] || !part.stacks) {
                arrput(part.stacks, (struct stack_cost){.stack = trigger->stack});
                positions[trigger->stack] = (uint32_t)arrlen(part.stacks);
            }
            struct cost cost = cost_of_trigger(trigger);
            cost_add(&part.stacks[positions[trigger->stack] - 1].cost, &cost);
        }
    }
    *out = (struct groups){0};
    if (part.stacks)
        groups_compute(out, &part, GROUP_BY_FUNCTION);
    arrfree(part.stacks);
    free(positions);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct group *)left)->name, ((const struct group *)right)->name);
}

void triggers_by_function(struct trigger_reasons *out, const struct analysis *analysis)
{
    for (int reason = 0; reason < REASON_COUNT; reason++) {
        group_one_reason(&out->functions[reason], analysis, reason);
        arrsort(out->functions[reason].rows, by_name);
    }
}

void triggers_free(struct trigger_reasons *reasons)
{
    for (int reason = 0; reason < REASON_COUNT; reason++)
        groups_free(&reasons->functions[reason]);
}

struct cost triggers_under(const struct trigger_reasons *reasons, const char *function,
                           enum gc_reason reason)
{
    const struct group *rows = reasons->functions[reason].rows;
    const struct group *row = rows ? bsearch(&(struct group){.name = function}, rows, arrlenu(rows),
                                             sizeof *rows, by_name)
                                   : NULL;
    return row ? row->total : (struct cost){0};
}

struct cost triggers_total(const struct analysis *analysis, enum gc_reason reason)
{
    struct cost total = {0};
    arreach (interval, analysis->intervals) {
        arreach (trigger, (*interval)->triggers) {
            if (!counts(analysis, trigger, reason))
                continue;
            struct cost cost = cost_of_trigger(trigger);
            cost_add(&total, &cost);
        }
    }
    return total;
}
