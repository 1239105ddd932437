#include "analysis/call_tree.h"

#include "analysis/paths.h"
#include "base/containers.h"

struct path_weight {
    uint32_t node; /* among the nodes kept, plus 1; for a path too small, its nearest caller's */
    bool is_kept;
    double total;
};

/* One for each path. The caller frees the result. */
static struct path_weight *weigh_paths(struct path_finder *finder, const struct analysis *analysis,
                                       enum metric metric)
{
    arreach (entry, analysis->stacks)
        path_finder_find(finder, entry->stack);
    size_t count = paths_count(finder->paths);
    struct path_weight *weights = memory_zeroed(count, sizeof *weights);
    arreach (entry, analysis->stacks)
        weights[path_finder_find(finder, entry->stack)].total += cost_value(&entry->cost, metric);
    for (size_t path = count - 1; path > 0; path--)
        weights[paths_caller(finder->paths, path)].total += weights[path].total;
    return weights;
}

/* A node before the nodes are put in order. */
struct kept {
    struct call_node node;
    uint32_t caller; /* plus 1 */
    double size;
    uint32_t *callees;
};

static struct kept *keep_large_paths(struct path_finder *finder, const struct analysis *analysis,
                                     enum metric metric, double min_share)
{
    struct kept *kept = NULL;
    struct path_weight *weights = weigh_paths(finder, analysis, metric);
    for (size_t i = 1; i < paths_count(finder->paths); i++) {
        struct path_weight *path = &weights[i];
        uint32_t caller = path->node = weights[paths_caller(finder->paths, i)].node;
        path->is_kept = path->total > 0 && path->total >= min_share * weights[0].total;
        if (!path->is_kept)
            continue;
        struct call_node node = {finder->paths->frames[i],
                                 .depth = caller ? kept[caller - 1].node.depth + 1 : 0};
        arrput(kept, ((struct kept){.node = node, .caller = caller, .size = path->total}));
        path->node = (uint32_t)arrlen(kept);
    }

    arreach (entry, analysis->stacks) {
        const struct path_weight *path = &weights[path_finder_find(finder, entry->stack)];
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

struct call_node *call_tree_compute(const struct analysis *analysis, enum metric metric,
                                    double min_share)
{
    struct paths paths;
    paths_init(&paths, true);
    struct path_finder finder;
    path_finder_init(&finder, &paths, analysis->profile);
    finder.is_in_focus = analysis->is_stack_in_focus;
    struct kept *kept = keep_large_paths(&finder, analysis, metric, min_share);
    struct call_node *nodes = in_reading_order(kept);
    arrfree(kept);
    path_finder_free(&finder);
    paths_free(&paths);
    return nodes;
}
