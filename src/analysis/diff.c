#include "analysis/diff.h"

#include "analysis/alignment.h"
#include "analysis/names.h"
#include "analysis/paths.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* The chance that sampling alone makes any one of a set of comparisons look real. */
#define FALSE_ALARM_CHANCE 0.001
#define MOST_UNSEEN_SHARE 0.02

struct estimate {
    double value;
    double variance;
};

static struct estimate estimate_of(const struct cost *cost, enum metric metric)
{
    return (struct estimate){cost_value(cost, metric), fmax(cost_variance(cost, metric), 0)};
}

static void estimate_add(struct estimate *sum, struct estimate part)
{
    sum->value += part.value;
    sum->variance += part.variance;
}

static bool is_timed(enum metric metric)
{
    return metric == METRIC_GC_NS || metric == METRIC_CPU || metric == METRIC_OWN_CPU ||
           metric == METRIC_TRUE_COST_NS || metric == METRIC_EXPLICIT_GC_NS ||
           metric == METRIC_TRIGGERED_GC_NS;
}

static struct change compare(struct estimate before, struct estimate after, enum metric metric,
                             size_t comparisons)
{
    /* Both tails of the normal law past z together hold less than exp(-z^2 / 2). */
    double z = sqrt(2 * log((double)MAX(comparisons, 1) / FALSE_ALARM_CHANCE));
    struct change change = {before.value, after.value,
                            .error = sqrt(before.variance + after.variance)};
    double low = fmin(before.value, after.value);
    double high = fmax(before.value, after.value);
    double least = is_timed(metric) ? fmax(low * (DIFF_MIN_TIME_RATIO - 1), NS_PER_MS) : 0.5;
    change.is_real = high - low > z * change.error + least;
    if (!change.is_real)
        change.unseen = high - low + 2 * change.error;
    return change;
}

struct change diff_change(const struct diff *diff, const struct diff_row *row, enum metric metric)
{
    static const struct cost nothing;
    return compare(estimate_of(row->before ? &row->before->self : &nothing, metric),
                   estimate_of(row->after ? &row->after->self : &nothing, metric), metric,
                   arrlenu(diff->rows));
}

/* Samples say nothing of what they missed, so a figure that rests on them is uncertain by one
 * sample at least. */
static struct cost doubt_of_one_sample(const struct analysis *analysis)
{
    const struct cost *whole = &analysis->whole;
    double words = cost_value(whole, METRIC_WORDS) / fmax(whole->value[METRIC_SAMPLES], 1);
    struct cost doubt = {0};
    for (int metric = 0; metric <= METRIC_PEAK_LIVE_WORDS; metric++)
        doubt.variance[metric] = words * words;
    /* These are read only in sums with their neighbours. */
    doubt.variance[METRIC_DIRECT_WORDS] = doubt.variance[METRIC_BOXED_INT_WORDS] = 0;
    return doubt;
}

static void pair_rows(struct diff *diff, const struct group *const *partners)
{
    const struct group *before = diff->before.rows;
    const struct group *after = diff->after.rows;
    bool *is_paired = memory_zeroed(arrlenu(after), sizeof *is_paired);
    for (size_t i = 0; i < arrlenu(before); i++) {
        arrput(diff->rows, ((struct diff_row){.before = &before[i], .after = partners[i]}));
        if (partners[i])
            is_paired[partners[i] - after] = true;
    }
    for (size_t j = 0; j < arrlenu(after); j++)
        if (!is_paired[j])
            arrput(diff->rows, (struct diff_row){.after = &after[j]});
    free(is_paired);
}

static int by_falling_change(const void *left, const void *right)
{
    const struct diff_row *a = left;
    const struct diff_row *b = right;
    if (a->change.is_real != b->change.is_real)
        return a->change.is_real ? -1 : 1;
    double of_a = a->change.after - a->change.before;
    double of_b = b->change.after - b->change.before;
    if (fabs(of_a) != fabs(of_b))
        return fabs(of_a) > fabs(of_b) ? -1 : 1;
    if (of_a != of_b)
        return of_a > of_b ? -1 : 1;
    return alignment_order(diff_place(a), diff_place(b));
}

/* Whether the row has anything that was not counted on its own line. */
static bool has_library_part(const struct group *row, const struct groups *lines)
{
    const struct group *own = alignment_look_up(lines->rows, row);
    return !own || row->is_library ||
           cost_value(&own->self, METRIC_WORDS) != cost_value(&row->self, METRIC_WORDS) ||
           own->self.value[METRIC_OFF_HEAP_BYTES] != row->self.value[METRIC_OFF_HEAP_BYTES];
}

/* Fills `lines` too, if the grouping is by caller. */
static void compute_side(struct groups *out, struct groups *lines, const struct analysis *analysis,
                         enum grouping grouping)
{
    groups_compute(out, analysis, grouping);
    arrsort(out->rows, alignment_order);
    if (grouping == GROUP_BY_CALLER)
        groups_compute(lines, analysis, GROUP_BY_LINE);
    arrsort(lines->rows, alignment_order);
    struct cost doubt = doubt_of_one_sample(analysis);
    struct cost doubt_of_fates = doubt;
    doubt_of_fates.variance[METRIC_MINOR_WORDS] = doubt_of_fates.variance[METRIC_OFF_HEAP_BYTES] =
        0;
    arreach (row, out->rows)
        if (analysis->summary.is_sampled ||
            (grouping == GROUP_BY_CALLER && has_library_part(row, lines)) ||
            (analysis->is_stack_in_focus && !name_is_within(row->name, analysis->selection.focus)))
            cost_add(&row->self, &doubt);
        else
            cost_add(&row->self, &doubt_of_fates);
}

/* What a place may have and still meet no sample, 19 times in 20. */
static double unsampled(const struct analysis *analysis, enum metric metric)
{
    bool is_counted = metric == METRIC_OFF_HEAP_BYTES ||
                      (metric == METRIC_WORDS && !analysis->summary.is_sampled);
    struct cost doubt = doubt_of_one_sample(analysis);
    return is_counted ? 0 : 3 * cost_standard_error(&doubt, metric);
}

void diff_compute(struct diff *out, const struct analysis *before, const struct analysis *after,
                  enum grouping grouping, enum metric metric)
{
    *out = (struct diff){0};
    struct groups lines[2] = {0};
    compute_side(&out->before, &lines[0], before, grouping);
    compute_side(&out->after, &lines[1], after, grouping);
    const struct group **partners =
        grouping == GROUP_BY_CALLER
            ? alignment_of_callers(out->before.rows, out->after.rows, lines[0].rows, lines[1].rows)
            : alignment_of(out->before.rows, out->after.rows, grouping == GROUP_BY_LINE);
    pair_rows(out, partners);
    free(partners);
    groups_free(&lines[0]);
    groups_free(&lines[1]);
    arreach (row, out->rows) {
        row->change = diff_change(out, row, metric);
        out->real_count += row->change.is_real;
        out->unseen = fmax(out->unseen, row->change.unseen);
    }
    out->unseen = fmax(out->unseen, fmax(unsampled(before, metric), unsampled(after, metric)));
    out->is_sure = out->unseen <= MOST_UNSEEN_SHARE * fmax(cost_value(&before->focused, metric),
                                                           cost_value(&after->focused, metric));
    arrsort(out->rows, by_falling_change);
}

void diff_free(struct diff *diff)
{
    arrfree(diff->rows);
    groups_free(&diff->before);
    groups_free(&diff->after);
}

/* One path, before and after. */
struct branch {
    struct estimate self[2];
    struct estimate total[2];
    uint32_t first_callee, next_sibling;
};

static struct branch *weigh_paths(struct paths *paths, const struct analysis *const sides[2],
                                  enum metric metric)
{
    uint32_t *path_of[] = {paths_of_stacks(paths, sides[0]->profile),
                           paths_of_stacks(paths, sides[1]->profile)};
    struct branch *branches = memory_zeroed(paths_count(paths), sizeof *branches);
    for (int side = 0; side < 2; side++) {
        arreach (entry, sides[side]->stacks)
            estimate_add(&branches[path_of[side][entry->stack]].self[side],
                         estimate_of(&entry->cost, metric));
        for (size_t path = paths_count(paths) - 1; path > 0; path--) {
            estimate_add(&branches[path].total[side], branches[path].self[side]);
            estimate_add(&branches[paths_caller(paths, path)].total[side],
                         branches[path].total[side]);
        }
        struct cost doubt = doubt_of_one_sample(sides[side]);
        for (size_t path = 0; path < paths_count(paths); path++) {
            branches[path].self[side].variance += cost_variance(&doubt, metric);
            branches[path].total[side].variance += cost_variance(&doubt, metric);
        }
        free(path_of[side]);
    }
    return branches;
}

static double branch_size(const struct branch *branch)
{
    return fmax(branch->total[0].value, branch->total[1].value);
}

static int by_rising_size(const void *left, const void *right, void *context)
{
    const struct branch *branches = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    if (branch_size(&branches[a]) != branch_size(&branches[b]))
        return branch_size(&branches[a]) < branch_size(&branches[b]) ? -1 : 1;
    return (a < b) - (a > b);
}

/* Lists each branch that is large enough under its caller, and returns how many there are. */
static size_t link_branches(struct branch *branches, const struct paths *paths, double min_share)
{
    uint32_t *kept = NULL;
    for (uint32_t path = 1; path < paths_count(paths); path++) {
        double size = branch_size(&branches[path]);
        if (size > 0 && size >= min_share * branch_size(&branches[0]))
            arrput(kept, path);
    }
    size_t count = arrlenu(kept);
    if (kept)
        qsort_r(kept, count, sizeof *kept, by_rising_size, branches);
    arreach (path, kept) {
        struct branch *caller = &branches[paths_caller(paths, *path)];
        branches[*path].next_sibling = caller->first_callee;
        caller->first_callee = *path;
    }
    arrfree(kept);
    return count;
}

struct diff_node *diff_tree_compute(const struct analysis *before, const struct analysis *after,
                                    enum metric metric, double min_share)
{
    struct paths paths;
    paths_init(&paths, true);
    struct branch *branches =
        weigh_paths(&paths, (const struct analysis *[]){before, after}, metric);
    size_t count = link_branches(branches, &paths, min_share);

    struct diff_node *nodes = NULL;
    size_t depth = 0;
    for (uint64_t path = branches[0].first_callee; path;) {
        const struct branch *branch = &branches[path];
        struct diff_node node = {memory_format("%s", paths_name(&paths, path)), depth,
                                 compare(branch->self[0], branch->self[1], metric, count),
                                 compare(branch->total[0], branch->total[1], metric, count)};
        arrput(nodes, node);
        if (branch->first_callee) {
            path = branch->first_callee;
            depth++;
            continue;
        }
        for (; path && !branches[path].next_sibling; depth--)
            path = paths_caller(&paths, path);
        path = branches[path].next_sibling;
    }
    free(branches);
    paths_free(&paths);
    return nodes;
}

void diff_tree_free(struct diff_node *nodes)
{
    arreach (node, nodes)
        free(node->name);
    arrfree(nodes);
}
