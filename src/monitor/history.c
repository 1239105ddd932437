#include "monitor/history.h"

#include "analysis/spread.h"
#include "base/containers.h"
#include "base/macros.h"

#define ROW_BYTES(rows) (arrcap(rows) * sizeof *(rows))

static size_t interval_bytes(const struct interval *interval)
{
    return sizeof *interval + ROW_BYTES(interval->domains) + ROW_BYTES(interval->sites) +
           ROW_BYTES(interval->samples) + ROW_BYTES(interval->pauses) +
           ROW_BYTES(interval->triggers) + ROW_BYTES(interval->pause_buckets) +
           ROW_BYTES(interval->cpu_samples) + ROW_BYTES(interval->events) +
           ROW_BYTES(interval->causes) + ROW_BYTES(interval->clues) +
           ROW_BYTES(interval->dropped_fibers);
}

void history_take(struct history *history, struct interval *interval)
{
    history->size_bytes += interval_bytes(interval);
    arrput(history->intervals, *interval);
    *interval = (struct interval){0};
    if (!spread_latest_pauses(history->intervals))
        return;
    history->size_bytes = 0;
    arreach (kept, history->intervals)
        history->size_bytes += interval_bytes(kept);
}

uint64_t history_span_ns(const struct history *history)
{
    if (arrlen(history->intervals) == 0)
        return 0;
    return arrlast(history->intervals).usage.end_ns - history->intervals[0].usage.start_ns;
}

void history_trim(struct history *history, uint64_t age_ns, size_t size_bytes)
{
    size_t dropped = 0;
    for (; dropped + 1 < arrlenu(history->intervals); dropped++) {
        struct interval *oldest = &history->intervals[dropped];
        if (history->size_bytes <= size_bytes &&
            oldest->usage.end_ns + age_ns >= arrlast(history->intervals).usage.end_ns)
            break;
        history->size_bytes -= interval_bytes(oldest);
        interval_free(oldest);
    }
    if (dropped)
        arrdeln(history->intervals, 0, dropped);
}

void history_analyse(struct analysis *out, struct history *history, const struct monitor *monitor,
                     const struct selection *folding)
{
    size_t count = arrlenu(history->intervals);
    for (size_t i = 0; count && i < arrlenu(monitor->censuses); i++) {
        struct interval census = monitor->censuses[i];
        census.usage.start_ns = census.usage.end_ns = history->intervals[count - 1].usage.end_ns;
        arrput(history->intervals, census);
    }
    struct selection selection = folding ? *folding : (struct selection){0};
    selection.intervals = history->intervals;
    selection.interval_count = arrlenu(history->intervals);
    struct error unused; /* only a focus or a range of time can fail */
    analysis_run(out, monitor->profile, &selection, &unused);
    arrfree(out->intervals);
    out->selection.intervals = NULL;
    out->selection.interval_count = 0;
    arrsetlen(history->intervals, count);
}

void history_free(struct history *history)
{
    arreach (interval, history->intervals)
        interval_free(interval);
    arrfree(history->intervals);
    history->size_bytes = 0;
}
