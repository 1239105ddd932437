#include "analysis/findings/findings.h"

#include "analysis/findings/allocation.h"
#include "analysis/findings/forced.h"
#include "analysis/findings/fragmentation.h"
#include "analysis/findings/leaks.h"
#include "base/containers.h"
#include "base/macros.h"

static finding_detector *const detectors[] = {
    find_costly_allocation, find_forced_collections, find_growing_holders,
    find_growing_lines,     find_fragmentation,
};

static int by_falling_weight(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

struct finding *findings_find(const struct analysis *analysis)
{
    struct evidence evidence = {.analysis = analysis};
    groups_compute(&evidence.callers, analysis, GROUP_BY_CALLER);
    groups_sort(&evidence.callers, METRIC_GC_NS, false);
    struct finding *found = NULL;
    for (size_t i = 0; i < COUNT_OF(detectors); i++)
        detectors[i](&found, &evidence);
    groups_free(&evidence.callers);
    arrsort(found, by_falling_weight);
    return found;
}
