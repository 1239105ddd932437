#include "analysis/hints.h"

#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* Below these, no setting can gain enough to be measured. */
#define MIN_SHARE_OF_CPU 0.05
#define MIN_GC_NS (10 * NS_PER_MS)

/* A smaller flow of promotions is not what the collector spends its time on. */
#define MIN_PROMOTED_SHARE 0.01

static const double min_share[HINT_KIND_COUNT] = {
    [HINT_EXPLICIT] = 0.25,   [HINT_COMPACTION] = 0.2, [HINT_OFF_HEAP] = 0.25,
    [HINT_SHORT_LIVED] = 0.5, [HINT_MARKING] = 0.4,    [HINT_SYNC] = 0.3,
};

static double unforced_ns(const struct summary *summary, enum gc_phase phase)
{
    return (double)summary->totals.phase_cpu_ns[phase] -
           (double)summary->by_reason[REASON_EXPLICIT].phase_cpu_ns[phase] -
           (double)summary->by_reason[REASON_OFF_HEAP].phase_cpu_ns[phase];
}

static double short_lived_share(const struct totals *totals)
{
    if ((double)totals->promoted_words < MIN_PROMOTED_SHARE * (double)totals->minor_words)
        return 0;
    return share_of((double)totals->short_lived_promoted_words,
                    (double)totals->judged_promoted_words);
}

size_t hints_find(struct hint out[MAX_HINTS], const struct summary *summary)
{
    const struct totals *totals = &summary->totals;
    if (totals->gc_cpu_ns < MIN_GC_NS || !(totals_share_of_cpu(totals) >= MIN_SHARE_OF_CPU))
        return 0;

    double gc_ns = (double)totals->gc_cpu_ns;
    const struct trigger *by_reason = summary->by_reason;
    const double shares[HINT_KIND_COUNT] = {
        [HINT_EXPLICIT] = (double)phases_total(by_reason[REASON_EXPLICIT].phase_cpu_ns) / gc_ns,
        [HINT_COMPACTION] = unforced_ns(summary, PHASE_COMPACT) / gc_ns,
        [HINT_OFF_HEAP] = (double)phases_total(by_reason[REASON_OFF_HEAP].phase_cpu_ns) / gc_ns,
        [HINT_SHORT_LIVED] = short_lived_share(totals),
        [HINT_MARKING] = unforced_ns(summary, PHASE_MARK) / gc_ns,
        [HINT_SYNC] = unforced_ns(summary, PHASE_SYNC) / gc_ns,
    };
    size_t count = 0;
    for (int kind = 0; kind < HINT_KIND_COUNT && count < MAX_HINTS; kind++)
        if (shares[kind] >= min_share[kind])
            out[count++] = (struct hint){kind, fmin(shares[kind], 1)};
    return count;
}

double hints_unlocated_share(const struct analysis *analysis)
{
    double all_words = 0;
    double unlocated_words = 0;
    arreach (interval, analysis->intervals) {
        arreach (site, (*interval)->sites) {
            const struct frame *frame = profile_top_frame(analysis->profile, site->site);
            double words = (double)site->minor_words + (double)site->direct_words;
            all_words += words;
            unlocated_words += frame->kind == FRAME_OCAML && !frame->file ? words : 0;
        }
    }
    return share_of(unlocated_words, all_words);
}
