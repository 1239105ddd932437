#include "analysis/findings/findings.h"

#include "analysis/findings/costly_lines.h"
#include "analysis/findings/fragmentation.h"
#include "analysis/findings/leaks.h"
#include "analysis/findings/other_causes.h"
#include "analysis/findings/set_up.h"
#include "base/containers.h"
#include "base/macros.h"

static finding_detector *const detectors[] = {
    find_other_causes, find_waiting_domains, find_slow_free_list, find_tight_settings,
    find_costly_lines, find_growing_holders, find_growing_lines,  find_fragmentation,
};

static int by_falling_weight(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

struct finding *findings_find_among(const struct analysis *analysis, const struct groups *callers)
{
    struct evidence evidence = {.analysis = analysis, .callers = *callers};
    struct finding *found = NULL;
    for (size_t i = 0; i < COUNT_OF(detectors); i++)
        detectors[i](&found, &evidence);
    arrsort(found, by_falling_weight);
    return found;
}

struct finding *findings_find(const struct analysis *analysis)
{
    struct groups callers;
    groups_compute(&callers, analysis, GROUP_BY_CALLER);
    groups_sort(&callers, METRIC_GC_NS, false);
    struct finding *found = findings_find_among(analysis, &callers);
    groups_free(&callers);
    return found;
}
