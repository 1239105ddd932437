#include "monitor/period.h"

#include "base/clock.h"

void period_add(struct period *period, const struct monitor *monitor,
                const struct interval *interval)
{
    monitor_add_totals(monitor, &period->totals, interval);
    period->has_process_ended |= !monitor->is_refreshing;
    interval_add_totals(&period->sum, interval);
    period->sum.usage.start_ns = MIN(period->sum.usage.start_ns, interval->usage.start_ns);
}

/* Words that were not read in full wait for the next collection. Returns the next period. */
static struct period settle_words(struct period_summary *ended, const struct period *period)
{
    struct summary *summary = &ended->summary;
    struct totals *totals = &summary->totals;
    ended->words_wall_ns = summary->to_ns - summary->from_ns;
    if (totals->minor_collections || period->has_process_ended) {
        summary->has_words = true;
        ended->words_wall_ns += period->unread_ns;
        return (struct period){0};
    }
    struct period next = {
        .totals = {.minor_words = totals->minor_words, .direct_words = totals->direct_words},
        .unread_ns = period->unread_ns + (totals->cpu_ns ? ended->words_wall_ns : 0)};
    totals->minor_words = totals->direct_words = 0;
    summary->has_words = totals_have_read_words(totals);
    return next;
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
    *period = settle_words(&ended, period);
    return ended;
}
