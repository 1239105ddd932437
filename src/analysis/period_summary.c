#include "analysis/period_summary.h"

#include <math.h>

double period_figure(const struct period_summary *period, uint64_t figure)
{
    return period->is_measured ? (double)figure : NAN;
}

double period_wall_ns(const struct period_summary *period)
{
    return period_figure(period, period->summary.to_ns - period->summary.from_ns);
}

double period_heap_words(const struct period_summary *period)
{
    return period->heap_words ? (double)period->heap_words : NAN;
}

double period_words_wall_ns(const struct period_summary *period)
{
    return summary_words(&period->summary, period_figure(period, period->words_wall_ns));
}
