#include "analysis/findings/unexplained.h"

#include "analysis/findings/findings.h"
#include "analysis/findings/growth_limits.h"
#include "analysis/holders.h"
#include "base/containers.h"

#include <math.h>

/* A steady program moves by less: the agent's own buffers fill, and the heap takes a step. */
#define MIN_BYTES 4e6
#define MIN_SHARE 0.05

/* Live words bring as many again of free space with them. */
#define HEAP_PER_LIVE_BYTE 2

bool finding_is_about_memory(const struct finding *finding)
{
    return finding->kind == FINDING_LEAK || finding->kind == FINDING_OFF_HEAP_LEAK ||
           finding->kind == FINDING_FIBER_LEAK || finding->kind == FINDING_FRAGMENTATION;
}

struct finding *findings_about_memory(const struct analysis *analysis)
{
    struct finding *all = findings_find(analysis), *kept = NULL;
    arreach (finding, all)
        if (finding_is_about_memory(finding))
            arrput(kept, *finding);
    arrfree(all);
    return kept;
}

static double explained_bytes(const struct finding *findings)
{
    double bytes = 0;
    arreach (finding, findings)
        if (finding_is_about_memory(finding))
            bytes += finding->kind == FINDING_LEAK ? HEAP_PER_LIVE_BYTE * finding->bytes
                                                   : finding->bytes;
    return bytes;
}

/* The heap's peak between the two, if that was higher than before by `rise_bytes`; else 0. */
static double passed_heap_bytes(const struct analysis *analysis,
                                const struct unexplained_growth *growth, double rise_bytes)
{
    /* A snapshot falls between two readings of the peak, so that may have come before it. */
    double before = growth->from.is_snapshot ? growth->from.resident_bytes : 0, after = 0;
    arreach (interval, analysis->intervals) {
        const struct usage *usage = &(*interval)->usage;
        double peak_bytes = (double)usage->heap_peak_words * WORD_BYTES;
        if (usage->process == growth->to.process && usage->end_ns <= growth->from.at_ns)
            before = fmax(before, peak_bytes);
        if (usage->process == growth->to.process && usage->start_ns < growth->to.at_ns)
            after = fmax(after, peak_bytes);
    }
    return after - before >= rise_bytes ? after : 0;
}

struct unexplained_growth find_growth_beyond(const struct analysis *analysis,
                                             const struct finding *findings)
{
    struct memory_summary memory = memory_summarise(analysis->profile, analysis->intervals);
    struct unexplained_growth growth = {.from = memory.halfway, .to = memory.last};
    struct holders holders;
    holders_compute(&holders, analysis->profile, &analysis->selection);
    if (holders.before_fullest) {
        growth.from = memory_of_snapshot(holders.before_fullest);
        growth.to = memory_of_snapshot(holders.fullest);
    }
    double held_bytes = 0; /* it is no leak if they let go later, but it is explained */
    arreach (row, holders.rows)
        if (row->has_grown)
            held_bytes +=
                HEAP_PER_LIVE_BYTE * row->grown_words * WORD_BYTES + row->grown_off_heap_bytes;
    holders_free(&holders);

    double resident_bytes = growth.to.resident_bytes - growth.from.resident_bytes;
    double heap_bytes = growth.to.major_heap_bytes - growth.from.major_heap_bytes;
    double bytes = fmax(resident_bytes, heap_bytes);
    growth.is_of_heap = isnan(resident_bytes) || heap_bytes > 2 * fmax(resident_bytes, 0);
    if (growth.to.major_heap_bytes - fmax(growth.from.major_heap_bytes, 0) < bytes / 2)
        growth.passed_heap_bytes = passed_heap_bytes(analysis, &growth, bytes / 2);
    growth.exists =
        bytes >= MIN_BYTES && !(bytes < MIN_SHARE * growth.to.resident_bytes) &&
        growth_matters(analysis->profile, growth.to.process, bytes, growth.to.resident_bytes) &&
        fmax(explained_bytes(findings), held_bytes) < bytes / 2;
    return growth;
}

struct unexplained_growth find_unexplained_growth(const struct analysis *analysis)
{
    struct finding *findings = findings_find(analysis);
    struct unexplained_growth growth = find_growth_beyond(analysis, findings);
    arrfree(findings);
    return growth;
}
