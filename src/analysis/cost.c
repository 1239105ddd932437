#include "analysis/cost.h"

#include "analysis/summary.h"

#include <math.h>

static const enum metric terms[METRIC_COUNT][2] = {
    [METRIC_WORDS] = {METRIC_MINOR_WORDS, METRIC_DIRECT_WORDS},
    [METRIC_BOXED_WORDS] = {METRIC_BOXED_FLOAT_WORDS, METRIC_BOXED_INT_WORDS},
    [METRIC_TRUE_COST_NS] = {METRIC_OWN_CPU, METRIC_GC_NS},
};

double cost_value(const struct cost *cost, enum metric metric)
{
    if (metric < METRIC_STORED_COUNT)
        return cost->value[metric];
    return cost->value[terms[metric][0]] + cost->value[terms[metric][1]];
}

double cost_variance(const struct cost *cost, enum metric metric)
{
    if (metric < METRIC_STORED_COUNT)
        return metric < METRIC_SAMPLED_COUNT ? cost->variance[metric] : 0;
    return cost->variance[terms[metric][0]] + cost->variance[terms[metric][1]];
}

double cost_standard_error(const struct cost *cost, enum metric metric)
{
    return sqrt(fmax(cost_variance(cost, metric), 0));
}

void cost_add(struct cost *sum, const struct cost *part)
{
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        sum->value[metric] += part->value[metric];
    for (int metric = 0; metric < METRIC_SAMPLED_COUNT; metric++)
        sum->variance[metric] += part->variance[metric];
    for (int charge = 0; charge < CHARGE_COUNT; charge++)
        sum->charged_ns[charge] += part->charged_ns[charge];
    for (int lever = 0; lever < LEVER_COUNT; lever++)
        sum->levers[lever] += part->levers[lever];
}

void cost_charge(struct cost *cost, enum charge charge, double ns)
{
    cost->charged_ns[charge] += (float)ns;
    cost->value[METRIC_GC_NS] += ns;
    cost->value[METRIC_EXPLICIT_GC_NS] += charge == CHARGE_EXPLICIT ? ns : 0;
}

enum charge cost_main_charge(const struct cost *cost)
{
    enum charge largest = 0;
    for (enum charge charge = 0; charge < CHARGE_COUNT; charge++)
        largest = cost->charged_ns[charge] > cost->charged_ns[largest] ? charge : largest;
    return largest;
}

struct cost cost_of_trigger(const struct trigger *trigger)
{
    struct cost cost = {0};
    cost.value[METRIC_TRIGGERED_GC_NS] = (double)phases_total(trigger->phase_cpu_ns);
    cost.value[METRIC_MINOR_COLLECTIONS] = (double)trigger->minor_collections;
    cost.value[METRIC_MAJOR_SLICES] = (double)trigger->major_slices;
    return cost;
}
