#include "analysis/findings/time_taken.h"

#include "analysis/saving.h"
#include "base/macros.h"

#define MIN_SHARE_OF_CPU 0.08
#define MIN_SHARE_OF_GC 0.15
#define MIN_GC_NS (20 * NS_PER_MS)

bool time_can_be_measured(double ns)
{
    return ns >= MIN_GC_NS;
}

bool time_is_much_of_gc(const struct analysis *analysis, double gc_ns)
{
    return time_can_be_measured(gc_ns) &&
           gc_ns >= MIN_SHARE_OF_GC * (double)analysis->summary.totals.gc_cpu_ns;
}

bool time_is_worth_saving(const struct analysis *analysis, double gc_ns)
{
    return time_is_much_of_gc(analysis, gc_ns) &&
           gc_ns >= MIN_SHARE_OF_CPU * (double)analysis->summary.totals.cpu_ns;
}

struct finding finding_of_time(const struct analysis *analysis, enum finding_kind kind,
                               double gc_ns, const struct group *row)
{
    const struct totals *totals = &analysis->summary.totals;
    return (struct finding){
        .kind = kind,
        .place = finding_place_of_row(row),
        .weight = share_of(gc_ns, (double)MAX(totals->cpu_ns, totals->gc_cpu_ns)),
        .gc_share = share_of(gc_ns, (double)totals->gc_cpu_ns),
        .would_save_share = row ? saving_share(analysis, &row->self) : 0,
    };
}
