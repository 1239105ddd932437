#include "output/labels.h"

#include "analysis/names.h"
#include "analysis/saving.h"

#include <stdio.h>
#include <string.h>

#define MOSTLY_DIRECT_SHARE 0.9
#define PARTLY_DIRECT_SHARE 0.1

const char *label_metric(const struct profile *profile, enum metric metric)
{
    static const char *const names[METRIC_COUNT] = {
        [METRIC_MINOR_WORDS] = "minor words",
        [METRIC_DIRECT_WORDS] = "direct words",
        [METRIC_OFF_HEAP_BYTES] = "off-heap bytes",
        [METRIC_PROMOTED_WORDS] = "promoted words",
        [METRIC_BOXED_FLOAT_WORDS] = "boxed floats",
        [METRIC_BOXED_INT_WORDS] = "boxed integers",
        [METRIC_LIVE_WORDS] = "live words",
        [METRIC_PEAK_LIVE_WORDS] = "peak live words",
        [METRIC_OFF_HEAP_LIVE_BYTES] = "live off-heap bytes",
        [METRIC_GC_NS] = "GC time",
        [METRIC_CPU] = "CPU time",
        [METRIC_OWN_CPU] = "own CPU time",
        [METRIC_SAMPLES] = "samples",
        [METRIC_EXPLICIT_GC_NS] = "explicit GC time",
        [METRIC_TRIGGERED_GC_NS] = "collections",
        [METRIC_MINOR_COLLECTIONS] = "minor collections",
        [METRIC_MAJOR_SLICES] = "major slices",
        [METRIC_WORDS] = "words",
        [METRIC_BOXED_WORDS] = "boxed numbers",
        [METRIC_TRUE_COST_NS] = "true cost",
    };
    if (metric == METRIC_CPU && profile->session.cpu_event)
        return profile->strings[profile->session.cpu_event];
    return names[metric];
}

static double direct_share(const struct cost *cost)
{
    return share_of(cost->value[METRIC_DIRECT_WORDS], cost_value(cost, METRIC_WORDS));
}

struct figure label_promotion(const struct cost *cost)
{
    const double *value = cost->value;
    if (direct_share(cost) > MOSTLY_DIRECT_SHARE)
        return (struct figure){"direct"};
    if (value[METRIC_MINOR_WORDS] == 0)
        return (struct figure){""};
    if (value[METRIC_SAMPLES] == 0)
        return (struct figure){"?"};
    return figure_percent(share_of(value[METRIC_PROMOTED_WORDS], cost_value(cost, METRIC_WORDS)));
}

static const char *nature_of(const struct group *row, enum metric sort)
{
    const double *value = row->self.value;
    double half_words = cost_value(&row->self, METRIC_WORDS) / 2;
    static const char *const charges[CHARGE_COUNT] = {
        [CHARGE_OFF_HEAP] = "off-heap memory",      [CHARGE_FORCED_MINOR] = "forces minor GCs",
        [CHARGE_EXPLICIT] = "explicit collection",  [CHARGE_COMPACTION] = "brings on compactions",
        [CHARGE_DEEP_STACK] = "deep stack",         [CHARGE_GLOBAL_ROOTS] = "global roots",
        [CHARGE_REMEMBERED_SET] = "remembered set", [CHARGE_EPHEMERONS] = "weak pointers"};
    if (charges[cost_main_charge(&row->self)] && sort != METRIC_BOXED_WORDS)
        return charges[cost_main_charge(&row->self)];
    if (value[METRIC_OFF_HEAP_BYTES] > 2 * half_words * WORD_BYTES && sort != METRIC_BOXED_WORDS)
        return "off-heap memory";
    if (row->kind == FRAME_PARTIAL_APPLICATION)
        return strstr(row->name, "partial") ? "" : "partial application";
    if (value[METRIC_BOXED_FLOAT_WORDS] > half_words)
        return "boxed floats";
    return value[METRIC_BOXED_INT_WORDS] > half_words ? "boxed integers" : "";
}

/* The length of "List.rev_map" in "List.rev_map.rmap_f": the name that the user wrote. */
static int outer_function_length(const char *function)
{
    const char *name = function + name_module_length(function);
    if (*name != '.' || name[1] == '(')
        return (int)strlen(function);
    return (int)(name + 1 + strcspn(name + 1, ".") - function);
}

char *label_remark(const struct group *row, enum metric sort)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (row->via) {
        const char *via = name_without_stdlib(row->via);
        fprintf(out, "via %.*s", outer_function_length(via), via);
    }
    const char *nature = nature_of(row, sort);
    double direct = direct_share(&row->self);
    if (*nature)
        fprintf(out, "%s%s", row->via ? ", " : "", nature);
    else if (direct >= PARTLY_DIRECT_SHARE && direct <= MOSTLY_DIRECT_SHARE)
        fprintf(out, "%s%s direct", row->via ? ", " : "", figure_percent(direct).text);
    fclose(out);
    return text;
}

struct figure label_saving(const struct analysis *analysis, const struct cost *cost)
{
    double share = saving_share(analysis, cost);
    return share >= 0 ? figure_points(share) : (struct figure){""};
}
