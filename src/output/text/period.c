#include "output/text/period.h"

#include "analysis/cost.h"
#include "base/macros.h"
#include "output/figure.h"

#include <time.h>

#define LINE_FORMAT "%8s %5s %5s %5s %5s %5s %5s %7s %8s %6s %6s %7s %7s %7s\n"

void period_write_heading(FILE *out)
{
    fprintf(out, LINE_FORMAT, "time", "cpu", "gc", "minor", "mark", "sweep", "other", "alloc/s",
            "promoted", "minors", "majors", "heap", "p99", "longest");
}

static struct figure phases_share(const struct totals *totals, int first, int last)
{
    double share = 0;
    for (int phase = first; phase <= last; phase++)
        share += totals_phase_share_of_cpu(totals, phase);
    return figure_percent(share);
}

void period_write_text(FILE *out, const struct period_summary *period)
{
    const struct totals *totals = &period->summary.totals;
    char clock[16];
    time_t seconds = (time_t)(period->unix_ns / NS_PER_S);
    strftime(clock, sizeof clock, "%T", localtime_r(&seconds, &(struct tm){0}));
    double words = totals_words(totals);
    fprintf(out, LINE_FORMAT, clock,
            figure_percent((double)totals->cpu_ns / period_wall_ns(period)).text,
            figure_percent(totals_share_of_cpu(totals)).text,
            phases_share(totals, PHASE_MINOR, PHASE_MINOR).text,
            phases_share(totals, PHASE_MARK, PHASE_MARK).text,
            phases_share(totals, PHASE_SWEEP, PHASE_SWEEP).text,
            phases_share(totals, PHASE_COMPACT, PHASE_OTHER).text,
            figure_bytes(words * WORD_BYTES * NS_PER_S / period_words_wall_ns(period)).text,
            figure_percent(share_of((double)totals->promoted_words, words)).text,
            figure_count(period_figure(period, totals->minor_collections)).text,
            figure_count(period_figure(period, totals->major_cycles)).text,
            figure_bytes(period_heap_words(period) * WORD_BYTES).text,
            figure_duration(period->summary.pause_p99_ns).text,
            figure_duration(period->summary.pause_max_ns).text);
}
