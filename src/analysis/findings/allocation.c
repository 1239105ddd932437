#include "analysis/findings/allocation.h"

#include "analysis/findings/time_taken.h"
#include "base/containers.h"

void find_costly_allocation(struct finding **found, const struct evidence *evidence)
{
    arreach (row, evidence->callers.rows) {
        const double *value = row->self.value;
        double ns = value[METRIC_GC_NS] - value[METRIC_EXPLICIT_GC_NS];
        double major_words = value[METRIC_PROMOTED_WORDS] + value[METRIC_DIRECT_WORDS];
        if (!time_is_worth_saving(evidence->analysis, ns) ||
            major_words * WORD_BYTES <= value[METRIC_OFF_HEAP_BYTES])
            continue;
        bool is_direct = value[METRIC_DIRECT_WORDS] > value[METRIC_PROMOTED_WORDS];
        arrput(*found,
               finding_of_time(evidence->analysis,
                               is_direct ? FINDING_DIRECT_MAJOR : FINDING_PROMOTION, ns, row));
    }
}
