#include "analysis/call_tree.h"

#include "analysis/callers.h"
#include "analysis/paths.h"
#include "base/containers.h"

struct path_weight {
    uint32_t node; /* among the nodes kept, plus 1; for a path too small, its nearest caller's */
    bool is_kept;
    double total;
};

static uint32_t inverted_path(struct path_finder *finder, struct callers *callers, uint64_t stack,
                              bool folds_libraries)
{
    const struct stack *stacks = finder->profile->stacks;
    while (finder->is_in_focus && stacks[stack].caller && finder->is_in_focus[stacks[stack].caller])
        stack = stacks[stack].caller;
    if (folds_libraries && !finder->is_in_focus)
        stack = callers_find(callers, stack).stack;
    uint32_t path = 0;
    for (; stack; stack = stacks[stack].caller)
        if (!path || !folds_libraries || !callers->is_library[stacks[stack].frame] ||
            profile_top_frame(finder->profile, stack)->kind == FRAME_CUT)
            path = path_finder_step(finder, path, stacks[stack].frame);
    return path;
}

/* One for each of analysis->stacks. The caller frees the result. */
static uint32_t *find_paths(struct paths *paths, const struct analysis *analysis,
                            struct tree_shape shape)
{
    struct path_finder finder;
    path_finder_init(&finder, paths, analysis->profile);
    finder.is_in_focus = analysis->is_stack_in_focus;
    struct callers callers;
    callers_init(&callers, analysis->profile, &analysis->selection);
    uint32_t *path_of = memory_zeroed(arrlenu(analysis->stacks), sizeof *path_of);
    for (size_t i = 0; i < arrlenu(analysis->stacks); i++) {
        uint64_t stack = analysis->stacks[i].stack;
        path_of[i] = shape.is_inverted
                         ? inverted_path(&finder, &callers, stack, shape.folds_libraries)
                         : path_finder_find(&finder, stack);
    }
    callers_free(&callers);
    path_finder_free(&finder);
    return path_of;
}

/* One for each path. The caller frees the result. */
static struct path_weight *weigh_paths(const struct paths *paths, const uint32_t *path_of,
                                       const struct analysis *analysis, enum metric metric)
{
    size_t count = paths_count(paths);
    struct path_weight *weights = memory_zeroed(count, sizeof *weights);
    arreach (entry, analysis->stacks)
        weights[path_of[entry - analysis->stacks]].total += cost_value(&entry->cost, metric);
    for (size_t path = count - 1; path > 0; path--)
        weights[paths_caller(paths, path)].total += weights[path].total;
    return weights;
}

/* A node before the nodes are put in order. */
struct kept {
    struct call_node node;
    uint32_t caller; /* plus 1 */
    double size;
    uint32_t *callees;
};

static struct kept *keep_large_paths(const struct paths *paths, const uint32_t *path_of,
                                     const struct analysis *analysis, enum metric metric,
                                     double min_share)
{
    struct kept *kept = NULL;
    struct path_weight *weights = weigh_paths(paths, path_of, analysis, metric);
    for (size_t i = 1; i < paths_count(paths); i++) {
        struct path_weight *path = &weights[i];
        uint32_t caller = path->node = weights[paths_caller(paths, i)].node;
        path->is_kept = path->total > 0 && path->total >= min_share * weights[0].total;
        if (!path->is_kept)
            continue;
        struct call_node node = {paths->frames[i],
                                 .depth = caller ? kept[caller - 1].node.depth + 1 : 0};
        arrput(kept, ((struct kept){.node = node, .caller = caller, .size = path->total}));
        path->node = (uint32_t)arrlen(kept);
    }

    arreach (entry, analysis->stacks) {
        const struct path_weight *path = &weights[path_of[entry - analysis->stacks]];
        if (path->node && kept)
            cost_add(&kept[path->node - 1].node.total, &entry->cost);
        if (path->is_kept && kept)
            cost_add(&kept[path->node - 1].node.self, &entry->cost);
    }
    for (ptrdiff_t i = arrlen(kept) - 1; i >= 0; i--)
        if (kept[i].caller)
            cost_add(&kept[kept[i].caller - 1].node.total, &kept[i].node.total);
    free(weights);
    return kept;
}

static int by_rising_size(const void *left, const void *right, void *context)
{
    const struct kept *a = (const struct kept *)context + *(const uint32_t *)left;
    const struct kept *b = (const struct kept *)context + *(const uint32_t *)right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return (a < b) - (a > b);
}

/* Frees `callees`. The largest ends on top. */
static void push_callees(uint32_t **pending, uint32_t *callees, struct kept *kept)
{
    if (callees)
        qsort_r(callees, arrlenu(callees), sizeof *callees, by_rising_size, kept);
    arreach (callee, callees)
        arrput(*pending, *callee);
    arrfree(callees);
}

static struct call_node *in_reading_order(struct kept *kept)
{
    uint32_t *roots = NULL;
    for (uint32_t i = 0; i < arrlenu(kept); i++) {
        uint32_t **siblings = kept[i].caller ? &kept[kept[i].caller - 1].callees : &roots;
        arrput(*siblings, i);
    }
    struct call_node *nodes = NULL;
    uint32_t *pending = NULL;
    push_callees(&pending, roots, kept);
    while (arrlen(pending) > 0) {
        const struct kept *next = &kept[arrpop(pending)];
        arrput(nodes, next->node);
        push_callees(&pending, next->callees, kept);
    }
    arrfree(pending);
    return nodes;
}

struct call_node *call_tree_compute_shaped(const struct analysis *analysis, enum metric metric,
                                           double min_share, struct tree_shape shape)
{
    struct paths paths;
    paths_init(&paths, true);
    paths.joins_ladders = shape.joins_ladders || shape.is_inverted;
    uint32_t *path_of = find_paths(&paths, analysis, shape);
    struct kept *kept = keep_large_paths(&paths, path_of, analysis, metric, min_share);
    struct call_node *nodes = in_reading_order(kept);
    if (shape.is_inverted)
        arreach (node, nodes)
            node->self = node->depth ? (struct cost){0} : node->total;
    arrfree(kept);
    free(path_of);
    paths_free(&paths);
    return nodes;
}

struct call_node *call_tree_compute(const struct analysis *analysis, enum metric metric,
                                    double min_share)
{
    return call_tree_compute_shaped(analysis, metric, min_share, (struct tree_shape){0});
}
