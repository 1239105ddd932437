#include "analysis/findings/forced.h"

#include "analysis/findings/time_taken.h"
#include "base/containers.h"

static void find_reason(struct finding **found, const struct evidence *evidence,
                        enum gc_reason reason, enum finding_kind kind, enum metric metric)
{
    const struct analysis *analysis = evidence->analysis;
    double ns = (double)phases_total(analysis->summary.by_reason[reason].phase_cpu_ns);
    if (time_is_worth_saving(analysis, ns))
        arrput(*found, finding_of_time(analysis, kind, ns, line_with_most(evidence, metric)));
}

void find_forced_collections(struct finding **found, const struct evidence *evidence)
{
    find_reason(found, evidence, REASON_EXPLICIT, FINDING_EXPLICIT, METRIC_EXPLICIT_GC_NS);
    find_reason(found, evidence, REASON_OFF_HEAP, FINDING_OFF_HEAP_PRESSURE, METRIC_OFF_HEAP_BYTES);
}
