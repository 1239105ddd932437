#include "monitor/period.h"

#include "base/clock.h"

void period_add(struct period *period, const struct interval *interval)
{
    totals_add_interval(&period->totals, interval);
    interval_add_totals(&period->sum, interval);
    period->sum.usage.start_ns = MIN(period->sum.usage.start_ns, interval->usage.start_ns);
}

struct period_summary period_end(struct period *period, const struct monitor *monitor)
{
    struct period_summary ended = {.unix_ns = clock_ns(CLOCK_REALTIME),
                                   .processes = monitor->processes,
                                   .heap_words = monitor->heap_words,
                                   .is_measured = period->sum.usage.end_ns != 0};
    struct selection selection = {.intervals = &period->sum, .interval_count = ended.is_measured};
    summary_compute(&ended.summary, monitor->profile, &selection);
    ended.summary.totals = period->totals;
    interval_free(&period->sum);
    *period = (struct period){0};
    return ended;
}
