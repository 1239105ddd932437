#include "analysis/findings/costly_lines.h"

#include "analysis/findings/time_taken.h"
#include "analysis/saving.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* Blocks in order are marked in 2 to 5 ns a word, and a miss of the cache takes some 100. */
#define MIN_SCATTERED_NS_PER_WORD 12
#define MIN_SCATTER_POINTS 0.2
#define MIN_AVOIDABLE_SHARE 0.6

/* The least that a word of a box costs the program itself, on any machine so far. */
#define MIN_NS_PER_BOXED_WORD 0.3
#define MIN_BOXING_SHARE_OF_CPU 0.08

/* Of what a collection promotes. Blocks that are alive then keep at least as much alive. */
#define MOST_LIVE_SHARE_OF_DEAD 0.3

#define MIN_FINALISED_SHARE 0.3
#define MOST_KEPT_SHARE_OF_FINALISED 0.3
#define MAX_HELD_PER_FINALISED 100

#define MIN_SPREAD_SHARE_OF_CPU 0.25
#define MIN_SPREAD_NS (0.25 * NS_PER_S)

static struct finding boxing_of(const struct analysis *analysis, const struct group *row,
                                double gc_ns)
{
    const double *value = row->self.value;
    struct finding finding = finding_of_time(analysis, FINDING_BOXING, gc_ns, row);
    finding.variant = value[METRIC_BOXED_INT_WORDS] > value[METRIC_BOXED_FLOAT_WORDS]
                          ? BOXING_OF_INTEGERS
                          : BOXING_OF_FLOATS;
    finding.count = cost_value(&row->self, METRIC_BOXED_WORDS);
    finding.part = analysis_share(analysis, &row->self, METRIC_BOXED_WORDS) *
                   share_of(analysis_whole(analysis, METRIC_BOXED_WORDS),
                            analysis_whole(analysis, METRIC_WORDS));
    finding.weight = share_of(gc_ns + finding.count * MIN_NS_PER_BOXED_WORD,
                              (double)analysis->summary.totals.cpu_ns);
    return finding;
}

static double mean_live_words(const struct analysis *analysis, const struct group *row)
{
    return analysis->summary.has_census ? row->self.levers[LEVER_HELD_WORDS] /
                                              (double)MAX(analysis->summary.totals.major_cycles, 1)
                                        : NAN;
}

static bool is_dead_when_promoted(const struct analysis *analysis, const struct group *row)
{
    const struct totals *totals = &analysis->summary.totals;
    const double *value = row->self.value;
    double collections = (double)totals->minor_collections, censuses = 0;
    arreach (interval, analysis->intervals)
        censuses += (*interval)->usage.census_ns != 0;
    double promoted_samples =
        value[METRIC_SAMPLES] * share_of(value[METRIC_PROMOTED_WORDS], value[METRIC_MINOR_WORDS]);
    /* In samples, what the censuses would have found were they all alive, and what they did. */
    double expected = promoted_samples * censuses / collections;
    double seen =
        expected * mean_live_words(analysis, row) * collections / value[METRIC_PROMOTED_WORDS];
    return seen + 2 * sqrt(seen) + 3 < MOST_LIVE_SHARE_OF_DEAD * expected;
}

/* The line that gives the blocks of `row` to Gc.finalise, if that is why they are promoted. One in
 * the same function may do so for a small block that holds the rest. */
static const struct group *finaliser_of(const struct evidence *evidence, const struct group *row)
{
    double promoted_words = row->self.value[METRIC_PROMOTED_WORDS];
    if (!(mean_live_words(evidence->analysis, row) < MOST_KEPT_SHARE_OF_FINALISED * promoted_words))
        return NULL;
    const struct group *most = NULL;
    double most_words = 0;
    arreach (other, evidence->callers.rows) {
        double words = other->self.levers[LEVER_FINALISED_WORDS];
        bool explains =
            words >= MIN_FINALISED_SHARE * promoted_words ||
            (other->name == row->name && words * MAX_HELD_PER_FINALISED >= promoted_words);
        if (explains && words > most_words) {
            most = other;
            most_words = words;
        }
    }
    return most;
}

/* Several lines may have one finaliser to thank. */
static void add_finalised(struct finding **found, const struct analysis *analysis,
                          const struct group *finaliser, double ns)
{
    struct finding finding = finding_of_time(analysis, FINDING_FINALISERS, ns, finaliser);
    finding.would_save_share = 0; /* the remedy keeps the line, and its allocation */
    arreach (known, *found) {
        if (known->kind == FINDING_FINALISERS && known->place.function == finaliser->name &&
            known->place.line == finaliser->line) {
            known->weight += finding.weight;
            known->gc_share += finding.gc_share;
            return;
        }
    }
    arrput(*found, finding);
}

static struct finding promotion_of(const struct analysis *analysis, const struct group *row,
                                   double ns)
{
    struct finding finding = finding_of_time(analysis, FINDING_PROMOTION, ns, row);
    finding.part = saving_share_of_marking(analysis, &row->self);
    finding.count = saving_share_of_heap(analysis, &row->self);
    finding.bytes =
        (double)analysis->profile->processes[analysis->main_process].parameters.minor_heap_words *
        WORD_BYTES;
    double error = 2 * cost_standard_error(&row->self, METRIC_GC_NS);
    if (row->self.levers[LEVER_PER_COLLECTION_NS] >= MIN_AVOIDABLE_SHARE * ns + error)
        finding.variant = PROMOTION_BARELY;
    else if (is_dead_when_promoted(analysis, row))
        finding.variant = PROMOTION_DEAD;
    else if (finding.part >= finding.count + MIN_SCATTER_POINTS &&
             finding.part * (double)analysis->summary.totals.phase_cpu_ns[PHASE_MARK] >=
                 MIN_SCATTERED_NS_PER_WORD * (double)row->self.levers[LEVER_HELD_WORDS])
        finding.variant = PROMOTION_SCATTERED;
    return finding;
}

/* A line and a closure written on it are two rows. Compaction comes on top of promotion. */
static bool is_named_already(const struct finding *found, const struct group *row,
                             bool is_promotion)
{
    arreach (finding, found)
        if (row->file && finding->place.file == row->file && finding->place.line == row->line &&
            !(is_promotion && finding->kind == FINDING_COMPACTION))
            return true;
    return false;
}

static void judge_line(struct finding **found, const struct evidence *evidence,
                       const struct group *row)
{
    const struct analysis *analysis = evidence->analysis;
    const float *charged_ns = row->self.charged_ns;
    double ns = (double)charged_ns[CHARGE_PROMOTION] + charged_ns[CHARGE_DIRECT];
    double boxed_words = cost_value(&row->self, METRIC_BOXED_WORDS);
    bool is_dear = time_is_worth_saving(analysis, ns) &&
                   !analysis_is_unsure(analysis, &row->self, METRIC_GC_NS);
    bool is_promotion = charged_ns[CHARGE_PROMOTION] >= charged_ns[CHARGE_DIRECT];
    const struct group *finaliser = is_dear && is_promotion ? finaliser_of(evidence, row) : NULL;
    if (finaliser) {
        add_finalised(found, analysis, finaliser, ns);
    } else if (is_named_already(*found, row, is_promotion)) {
        return;
    } else if (2 * boxed_words > cost_value(&row->self, METRIC_WORDS)) {
        struct finding boxing = boxing_of(analysis, row, ns);
        if (is_dear || (boxing.weight >= MIN_BOXING_SHARE_OF_CPU &&
                        time_can_be_measured(boxed_words * MIN_NS_PER_BOXED_WORD)))
            arrput(*found, boxing);
    } else if (is_dear) {
        arrput(*found, is_promotion ? promotion_of(analysis, row, ns)
                                    : finding_of_time(analysis, FINDING_DIRECT_MAJOR, ns, row));
    }
}

void find_costly_lines(struct finding **found, const struct evidence *evidence)
{
    const struct analysis *analysis = evidence->analysis;
    arreach (row, evidence->callers.rows)
        judge_line(found, evidence, row);

    const struct totals *totals = &analysis->summary.totals;
    if (*found || analysis->is_stack_in_focus || (double)totals->gc_cpu_ns < MIN_SPREAD_NS ||
        !(totals_share_of_cpu(totals) >= MIN_SPREAD_SHARE_OF_CPU))
        return;
    struct finding spread =
        finding_of_time(analysis, FINDING_SPREAD, (double)totals->gc_cpu_ns, NULL);
    spread.part = arrlen(evidence->callers.rows)
                      ? analysis_share(analysis, &evidence->callers.rows[0].self, METRIC_GC_NS)
                      : NAN;
    arrput(*found, spread);
}
