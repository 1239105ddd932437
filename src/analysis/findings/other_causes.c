#include "analysis/findings/other_causes.h"

#include "analysis/findings/time_taken.h"
#include "analysis/names.h"
#include "analysis/pause_causes.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* A pause stands out if it is this long, and twice as long as any with another cause. */
#define MIN_REPEATED_PAUSE_NS (30 * NS_PER_MS)
#define MIN_LONE_PAUSE_NS (250 * NS_PER_MS)

/* It weighs as much as half of the CPU time. */
#define GRAVE_PAUSE_NS (100.0 * NS_PER_MS)

/* Scanning a stack takes 0.5 to 2 ns a byte. */
#define MOST_SCAN_NS_PER_BYTE 10

#define MIN_WEAK_SHARE_OF_PROMOTED 0.3

/* Ephemerons that take this much of marking hold up every cycle, and with it all freeing. Where
 * they are most of the heap, a single pass over them takes up to two thirds. */
#define STALLING_SHARE_OF_MARKING 0.8

static const struct kind_of_charge {
    enum charge charge;
    enum finding_kind kind;
    int reason; /* of the collections that it forces, or -1 */
    int cause;  /* that measures its time, or -1 */
} kinds[] = {
    {CHARGE_OFF_HEAP, FINDING_OFF_HEAP_PRESSURE, REASON_OFF_HEAP, -1},
    {CHARGE_FORCED_MINOR, FINDING_FORCED_MINOR, REASON_RUNTIME, -1},
    {CHARGE_EXPLICIT, FINDING_EXPLICIT, REASON_EXPLICIT, -1},
    {CHARGE_COMPACTION, FINDING_COMPACTION, REASON_COMPACTION, -1},
    {CHARGE_DEEP_STACK, FINDING_DEEP_STACK, -1, CAUSE_STACKS},
    {CHARGE_GLOBAL_ROOTS, FINDING_GLOBAL_ROOTS, -1, CAUSE_GLOBAL_ROOTS},
    {CHARGE_REMEMBERED_SET, FINDING_REMEMBERED_SET, REASON_REMEMBERED_SET, CAUSE_REMEMBERED_SET},
    {CHARGE_EPHEMERONS, FINDING_EPHEMERONS, -1, CAUSE_EPHEMERONS},
};

static const struct group *line_with_most(const struct evidence *evidence, enum charge charge)
{
    const struct group *most = NULL;
    arreach (row, evidence->callers.rows)
        if (row->self.charged_ns[charge] > (most ? most->self.charged_ns[charge] : 0))
            most = row;
    return most;
}

/* What the clock says, whoever is to blame. Of collections that were forced, allocation would have
 * asked for some anyway. */
static double measured_ns(const struct analysis *analysis, const struct kind_of_charge *kind)
{
    if (analysis->is_stack_in_focus)
        return 0;
    if (kind->cause >= 0)
        return fmax(totals_cause_ns(&analysis->summary.totals, kind->cause), 0);
    double ns = (double)phases_total(analysis->summary.by_reason[kind->reason].phase_cpu_ns);
    return analysis->summary.has_lines ? ns / 4 : ns;
}

/* The longest pause of that kind if it stands out, else 0. */
static double outstanding_pause_ns(const struct analysis *analysis, enum charge charge)
{
    uint64_t longest_ns = 0, longest_other_ns = 0, count = 0;
    arreach (interval, analysis->intervals) {
        arreach (pause, (*interval)->pauses) {
            if (pause->is_follower || !analysis_is_in_focus(analysis, pause->stack))
                continue;
            bool is_of_kind = pause_charge(pause) == charge;
            uint64_t ns = MIN(pause->wall_ns, phases_total(pause->phase_cpu_ns));
            uint64_t *longest = is_of_kind ? &longest_ns : &longest_other_ns;
            *longest = MAX(*longest, ns);
            count += is_of_kind && ns >= MIN_REPEATED_PAUSE_NS;
        }
    }
    bool is_long = count > 1 || longest_ns >= MIN_LONE_PAUSE_NS;
    return is_long && longest_ns >= 2 * longest_other_ns ? (double)longest_ns : 0;
}

static bool ephemerons_stall(const struct totals *totals)
{
    return (double)totals->causes[CAUSE_EPHEMERONS].major_cpu_ns >=
           STALLING_SHARE_OF_MARKING * (double)totals->phase_cpu_ns[PHASE_MARK];
}

static void weigh_ephemerons(struct finding *finding, const struct totals *totals)
{
    const struct cause_usage *usage = &totals->causes[CAUSE_EPHEMERONS];
    finding->part = share_of((double)usage->load, (double)totals->promoted_words);
    finding->count = (double)totals->major_cycles;
    bool promotes = finding->part * totals_short_lived_share(totals) >= MIN_WEAK_SHARE_OF_PROMOTED;
    if (promotes)
        finding->variant = WEAK_PROMOTES;
    if (finding->place.via ? name_is_within(finding->place.via, "Stdlib.Weak") : promotes) {
        finding->kind = FINDING_WEAK;
    } else if (ephemerons_stall(totals)) {
        finding->variant = EPHEMERONS_STALL;
        finding->bytes = (double)totals->heap_peak_words * WORD_BYTES;
        finding->weight = fmax(finding->weight, totals_share_of_cpu(totals));
    }
}

/* Returns false if the evidence is for another cause. */
static bool add_evidence(struct finding *finding, const struct analysis *analysis,
                         const struct group *row)
{
    const struct totals *totals = &analysis->summary.totals;
    double collections = fmax((double)totals->minor_collections, 1);
    switch (finding->kind) {
    case FINDING_OFF_HEAP_PRESSURE:
        finding->bytes = row ? row->self.value[METRIC_OFF_HEAP_BYTES] : 0;
        finding->variant = row && finding->bytes == 0 ? PRESSURE_BY_RATIO : CAUSE_PLAIN;
        finding->count = (double)totals->major_cycles;
        return true;
    case FINDING_FORCED_MINOR:
        finding->variant =
            row && row->self.value[METRIC_DIRECT_WORDS] > 0 ? FORCED_BY_ARRAY : CAUSE_PLAIN;
        finding->count = (double)analysis->summary.by_reason[REASON_RUNTIME].minor_collections;
        return true;
    case FINDING_EXPLICIT:
        if (2 * totals_cause_ns(totals, CAUSE_GC_STAT) >
            (double)phases_total(analysis->summary.by_reason[REASON_EXPLICIT].phase_cpu_ns))
            finding->variant = EXPLICIT_GC_STAT;
        return true;
    case FINDING_COMPACTION:
        finding->count = finding->count > 0 ? finding->count : (double)totals->compactions;
        finding->variant =
            2 * (double)totals->compactions < finding->count ? COMPACTION_CALLED_OFF : CAUSE_PLAIN;
        return true;
    case FINDING_DEEP_STACK:
        finding->bytes = (double)totals->causes[CAUSE_STACKS].load / collections;
        finding->part = (double)analysis->profile->processes[analysis->main_process]
                            .parameters.minor_heap_words;
        if (analysis->summary.has_lines && finding->bytes * collections * MOST_SCAN_NS_PER_BYTE <
                                               totals_cause_ns(totals, CAUSE_STACKS))
            finding->variant = STACKS_OF_OTHERS;
        /* Young finalisers are scanned with the stacks, in less time than they take to run. */
        return finding->variant != STACKS_OF_OTHERS ||
               (double)totals->finaliser_cpu_ns < totals_cause_ns(totals, CAUSE_STACKS) / 2;
    case FINDING_REMEMBERED_SET:
        finding->part = (double)totals->causes[CAUSE_REMEMBERED_SET].load / collections;
        if ((double)totals->promoted_words > 1.5 * finding->part * collections)
            return false; /* most fields lead to a block of their own, and that is the cost */
        /* It is full at an eighth of the minor heap. The ephemerons' table has the same reason. */
        return finding->part * collections >=
               finding->count / 16 *
                   (double)analysis->profile->processes[analysis->main_process]
                       .parameters.minor_heap_words;
    case FINDING_EPHEMERONS:
        weigh_ephemerons(finding, totals);
        return true;
    default:
        return true;
    }
}

/* A stall costs memory, so it need not take much of the CPU time itself. */
static bool is_grave_stall(const struct analysis *analysis, double ns)
{
    const struct totals *totals = &analysis->summary.totals;
    return time_is_much_of_gc(analysis, ns) &&
           time_is_worth_saving(analysis, (double)totals->gc_cpu_ns) && ephemerons_stall(totals);
}

static void judge(struct finding **found, const struct evidence *evidence,
                  const struct kind_of_charge *kind)
{
    const struct analysis *analysis = evidence->analysis;
    double charged_ns = analysis->focused.charged_ns[kind->charge],
           ns = fmax(charged_ns, measured_ns(analysis, kind));
    double pause_ns =
        kind->charge == CHARGE_OFF_HEAP ? 0 : outstanding_pause_ns(analysis, kind->charge);
    bool stalls = kind->charge == CHARGE_EPHEMERONS && is_grave_stall(analysis, ns);
    if (!time_is_worth_saving(analysis, ns) && pause_ns == 0 && !stalls)
        return;
    const struct group *row = 2 * charged_ns >= ns ? line_with_most(evidence, kind->charge) : NULL;
    struct finding finding = finding_of_time(analysis, kind->kind, ns, row);
    finding.would_save_share = 0; /* the remedy keeps the line, and its allocation */
    finding.count =
        kind->reason >= 0 ? (double)analysis->summary.by_reason[kind->reason].pauses : 0;
    finding.ns = pause_ns;
    finding.weight = fmax(finding.weight, pause_ns / (pause_ns + GRAVE_PAUSE_NS));
    if (add_evidence(&finding, analysis, row))
        arrput(*found, finding);
}

void find_other_causes(struct finding **found, const struct evidence *evidence)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        judge(found, evidence, &kinds[i]);
}
