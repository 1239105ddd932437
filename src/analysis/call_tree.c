#include "analysis/call_tree.h"

#include "base/containers.h"

/* A path of functions. Path 0 is empty, and a caller always comes before its callees. */
struct path {
    uint32_t caller;
    uint32_t frame;
    uint32_t node; /* among the nodes kept, plus 1; for a path too small, its nearest caller's */
    bool is_kept;
    double total;
};

struct merger {
    const struct analysis *analysis;
    struct path *paths;
    uint32_t *path_of_stack;
    uint32_t *slots; /* open addressing on caller and function: there can be millions */
    size_t slot_mask;
};

static uint32_t extend_path(struct merger *merger, uint32_t caller, uint64_t frame)
{
    const struct frame *frames = merger->analysis->profile->frames;
    uint64_t function = frames[frame].function;
    if (caller && frames[merger->paths[caller].frame].function == function)
        return caller;
    for (size_t at = (function << 32 | caller) * 0x9e3779b97f4a7c15ULL >> 32;; at++) {
        uint32_t *slot = &merger->slots[at & merger->slot_mask];
        if (!*slot) {
            *slot = (uint32_t)arrlen(merger->paths);
            arrput(merger->paths, ((struct path){.caller = caller, .frame = (uint32_t)frame}));
        }
        const struct path *path = &merger->paths[*slot];
        if (path->caller == caller && frames[path->frame].function == function)
            return *slot;
    }
}

static void merge_stacks(struct merger *merger, enum metric metric)
{
    const struct analysis *analysis = merger->analysis;
    const struct stack *stacks = analysis->profile->stacks;
    const bool *is_in_focus = analysis->is_stack_in_focus;
    uint32_t *unmerged = NULL;
    arrput(merger->paths, (struct path){0});
    arreach (entry, analysis->stacks) {
        uint64_t stack = entry->stack;
        for (; stack && !merger->path_of_stack[stack] && (!is_in_focus || is_in_focus[stack]);
             stack = stacks[stack].caller)
            arrput(unmerged, (uint32_t)stack);
        uint32_t path = merger->path_of_stack[stack];
        while (arrlen(unmerged) > 0) {
            stack = arrpop(unmerged);
            path = merger->path_of_stack[stack] = extend_path(merger, path, stacks[stack].frame);
        }
        merger->paths[path].total += cost_value(&entry->cost, metric);
    }
    arrfree(unmerged);
    for (size_t i = arrlenu(merger->paths) - 1; i > 0; i--)
        merger->paths[merger->paths[i].caller].total += merger->paths[i].total;
}

/* A node before the nodes are put in order. */
struct kept {
    struct call_node node;
    uint32_t caller; /* plus 1 */
    double size;
    uint32_t *callees;
};

static struct kept *keep_large_paths(struct merger *merger, double min_share)
{
    struct kept *kept = NULL;
    struct path *paths = merger->paths;
    for (size_t i = 1; i < arrlenu(paths); i++) {
        struct path *path = &paths[i];
        uint32_t caller = path->node = paths[path->caller].node;
        path->is_kept = path->total > 0 && path->total >= min_share * paths[0].total;
        if (!path->is_kept)
            continue;
        struct call_node node = {path->frame,
                                 .depth = caller ? kept[caller - 1].node.depth + 1 : 0};
        arrput(kept, ((struct kept){.node = node, .caller = caller, .size = path->total}));
        path->node = (uint32_t)arrlen(kept);
    }

    arreach (entry, merger->analysis->stacks) {
        const struct path *path = &paths[merger->path_of_stack[entry->stack]];
        if (path->node && kept)
            cost_add(&kept[path->node - 1].node.total, &entry->cost);
        if (path->is_kept && kept)
            cost_add(&kept[path->node - 1].node.self, &entry->cost);
    }
    for (ptrdiff_t i = arrlen(kept) - 1; i >= 0; i--)
        if (kept[i].caller)
            cost_add(&kept[kept[i].caller - 1].node.total, &kept[i].node.total);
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
    size_t stack_count = arrlenu(analysis->profile->stacks);
    size_t slot_count = 2;
    while (slot_count < stack_count + stack_count / 2 + 1)
        slot_count *= 2;
    struct merger merger = {
        .analysis = analysis,
        .path_of_stack = memory_zeroed(stack_count, sizeof(uint32_t)),
        .slots = memory_zeroed(slot_count, sizeof(uint32_t)),
        .slot_mask = slot_count - 1,
    };
    merge_stacks(&merger, metric);
    struct kept *kept = keep_large_paths(&merger, min_share);
    struct call_node *nodes = in_reading_order(kept);
    arrfree(kept);
    arrfree(merger.paths);
    free(merger.path_of_stack);
    free(merger.slots);
    return nodes;
}
