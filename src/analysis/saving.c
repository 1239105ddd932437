#include "analysis/saving.h"

#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* A slice of OCaml 4 does one phase, and at most 30% of a cycle (major_gc.c). So each cycle loses
 * a few slices at the ends of its phases, and takes a few however much is owed. */
#define LOST_SLICES_ON_4 2.0
#define FEWEST_PACED_SLICES_ON_4 2.5
#define FEWEST_PACED_SLICES 1.0

/* With fewer slices the collector falls behind, and the heap swells. Fresh pages, longer sweeps and
 * compactions take back about this much of the work that it skipped (bench/intervention.py). */
#define COST_OF_SWELLING 0.5

/* Marking that was timed for less than this says less than live words do. */
#define MIN_TIMED_MARKING_NS 5e6

static double part(double of_cost, double whole)
{
    return whole > 0 ? CLAMP(of_cost / whole, 0, 1) : 0;
}

static double lever_share(const struct analysis *analysis, const struct cost *cost,
                          enum lever lever)
{
    return part(cost->levers[lever], analysis->whole.levers[lever]);
}

static const struct gc_parameters *main_parameters(const struct analysis *analysis)
{
    return &analysis->profile->processes[analysis->main_process].parameters;
}

/* Blocks from before an attach are marked too, and belong to no line. */
static double sampled_share_of_heap(const struct analysis *analysis)
{
    if (!analysis->profile->session.is_attached)
        return 1;
    double live_share = 100 / (100 + (double)main_parameters(analysis)->space_overhead);
    return part(analysis->whole.value[METRIC_PEAK_LIVE_WORDS],
                live_share * (double)analysis->summary.totals.heap_peak_words);
}

double saving_share_of_heap(const struct analysis *analysis, const struct cost *cost)
{
    return lever_share(analysis, cost, LEVER_HELD_WORDS) * sampled_share_of_heap(analysis);
}

double saving_share_of_marking(const struct analysis *analysis, const struct cost *cost)
{
    bool is_timed = analysis->whole.levers[LEVER_MARKING_NS] >= MIN_TIMED_MARKING_NS;
    return lever_share(analysis, cost, is_timed ? LEVER_MARKING_NS : LEVER_HELD_WORDS) *
           sampled_share_of_heap(analysis);
}

/* What would be left without those lines, each as a share of what there is now. */
struct rest {
    double minor_collections, entering_words, off_heap_bytes, explicit_cycles, heap, marking;
};

/* Explicit cycles take no slices. */
static double paced_cycles(const struct analysis *analysis)
{
    struct cycle_work work = analysis->cycle_work;
    double paced_ns = work.word_paced_ns + work.off_heap_paced_ns;
    return (double)analysis->summary.totals.major_cycles *
           part(paced_ns, paced_ns + work.explicit_ns);
}

/* The pacer runs a cycle for each so many words that enter the heap, in proportion to its size, or
 * for off-heap memory if that asks for more. It runs in slices, which minor collections bring on.
 */
static double paced_cycles_left(const struct analysis *analysis, struct rest rest, double demand)
{
    const struct totals *totals = &analysis->summary.totals;
    const struct gc_parameters *parameters = main_parameters(analysis);
    bool is_on_4 = parameters->max_overhead != PARAMETER_ABSENT;
    double lost = is_on_4 ? LOST_SLICES_ON_4 : 0,
           fewest = is_on_4 ? FEWEST_PACED_SLICES_ON_4 : FEWEST_PACED_SLICES;
    if (demand <= 0)
        return 0;
    double slices = fmax((double)totals->major_slices, 1);
    double paced_slices = fmax(slices / fmax(paced_cycles(analysis), 1) - lost, fewest);
    /* Words that go straight to the major heap bring on slices of their own. */
    double entered_heaps = rest.entering_words *
                           ((double)totals->promoted_words + (double)totals->direct_words) /
                           fmax((double)parameters->minor_heap_words, 1);
    double slices_left = totals->direct_words
                             ? CLAMP(entered_heaps / slices, rest.minor_collections, 1)
                             : rest.minor_collections;
    if (!is_on_4)
        slices_left = 1;
    return slices_left * (paced_slices + lost) /
           (fmax(paced_slices * slices_left * rest.heap / demand, fewest) + lost);
}

static double cycle_ns_left(const struct analysis *analysis, struct rest rest)
{
    struct cycle_work now = analysis->cycle_work;
    double paced_ns = now.word_paced_ns + now.off_heap_paced_ns;
    double asked_ns = (now.word_paced_ns + now.explicit_owed_ns * (1 - rest.explicit_cycles)) *
                          rest.entering_words +
                      fmax(now.off_heap_paced_ns * rest.off_heap_bytes,
                           now.off_heap_owed_ns * rest.entering_words);
    double left_ns = asked_ns;
    if (paced_ns > 0) {
        struct rest keeping_pace = rest;
        keeping_pace.minor_collections = 1;
        double cycles = paced_cycles_left(analysis, rest, asked_ns / paced_ns);
        double skipped = paced_cycles_left(analysis, keeping_pace, asked_ns / paced_ns) - cycles;
        left_ns = paced_ns * cycles +
                  COST_OF_SWELLING * skipped * (now.word_paced_ns + now.off_heap_owed_ns);
    }
    return (left_ns + now.explicit_ns * rest.explicit_cycles) * rest.marking;
}

double saving_share(const struct analysis *analysis, const struct cost *cost)
{
    double share = analysis_share(analysis, cost, METRIC_GC_NS);
    if (isnan(share))
        return NAN;
    const struct cost *whole = &analysis->whole;
    const struct summary *summary = &analysis->summary;
    double unforced = part((double)summary->by_reason[REASON_HEAP_FULL].minor_collections +
                               (double)summary->by_reason[REASON_CYCLE_START].minor_collections,
                           (double)summary->totals.minor_collections);
    double fewer_collections = unforced * part(cost->value[METRIC_MINOR_WORDS],
                                               analysis_whole(analysis, METRIC_MINOR_WORDS));

    /* With fewer collections, more of the other lines' blocks die young. */
    double avoided_ns = fewer_collections *
                        CLAMP((double)whole->levers[LEVER_PER_COLLECTION_NS] -
                                  cost->levers[LEVER_PER_COLLECTION_NS],
                              0, fmax(whole->value[METRIC_GC_NS] - cost->value[METRIC_GC_NS], 0));
    double entering_ns = (double)whole->charged_ns[CHARGE_PROMOTION] +
                         whole->charged_ns[CHARGE_DIRECT] + whole->charged_ns[CHARGE_DEEP_STACK] +
                         whole->charged_ns[CHARGE_GLOBAL_ROOTS];
    double avoided_paced_ns = avoided_ns * part(whole->levers[LEVER_WORD_PACED_NS], entering_ns);

    struct rest rest = {
        .minor_collections = 1 - fewer_collections,
        .entering_words = 1 - part(cost->levers[LEVER_WORD_PACED_NS] + avoided_paced_ns,
                                   whole->levers[LEVER_WORD_PACED_NS]),
        .off_heap_bytes = 1 - lever_share(analysis, cost, LEVER_OFF_HEAP_PACED_NS),
        .explicit_cycles = 1 - lever_share(analysis, cost, LEVER_EXPLICIT_CYCLE_NS),
        .heap = 1 - saving_share_of_heap(analysis, cost),
        .marking = 1 - saving_share_of_marking(analysis, cost),
    };
    double own_cycle_ns = (double)cost->levers[LEVER_WORD_PACED_NS] +
                          cost->levers[LEVER_OFF_HEAP_PACED_NS] +
                          cost->levers[LEVER_EXPLICIT_CYCLE_NS];
    /* Dead blocks are freed whoever asks for the cycle: that time goes only if they do. */
    double freeing_ns =
        analysis->cycle_work.explicit_freeing_ns * (rest.explicit_cycles - rest.entering_words);
    double saved_ns = cost->value[METRIC_GC_NS] - own_cycle_ns + freeing_ns + avoided_ns -
                      avoided_paced_ns + cycle_ns_left(analysis, (struct rest){1, 1, 1, 1, 1, 1}) -
                      cycle_ns_left(analysis, rest);
    return part(saved_ns, analysis_whole(analysis, METRIC_GC_NS));
}
