#include "output/html/tree.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"

#include <string.h>

/* This bounds the size of a page, however long the recording. */
enum { MAX_COMMON_STACKS = 120000 };

/* What colours a node. As in web/src/data.ts. */
enum node_kind { NODE_OWN, NODE_LIBRARY, NODE_NATIVE, NODE_GC, NODE_OTHER };

static uint32_t find_child(struct html_tree *tree, uint32_t parent, uint32_t name,
                           enum node_kind kind)
{
    if (parent && tree->names[parent] == name)
        return parent;
    uint64_t key = (uint64_t)parent << 32 | name;
    uint32_t node = hmget(tree->nodes, key);
    if (node)
        return node;
    node = html_add_row(tree->table, (double)(arrlen(tree->names) - parent), name, kind);
    arrput(tree->names, name);
    hmput(tree->nodes, key, node);
    return node;
}

static int by_falling_weight(const void *left, const void *right)
{
    float a = *(const float *)left;
    float b = *(const float *)right;
    return (a < b) - (a > b);
}

static bool *find_rare_stacks(const struct analysis *analysis)
{
    static const enum metric metrics[] = {METRIC_GC_NS, METRIC_WORDS, METRIC_PROMOTED_WORDS,
                                          METRIC_LIVE_WORDS, METRIC_CPU};
    const struct stack *stacks = analysis->profile->stacks;
    size_t count = arrlenu(stacks);
    if (count <= MAX_COMMON_STACKS)
        return NULL;

    float *weights = memory_zeroed(2 * count, sizeof *weights);
    arreach (entry, analysis->stacks) {
        for (size_t i = 0; i < COUNT_OF(metrics); i++) {
            double share = analysis_share(analysis, &entry->cost, metrics[i]);
            weights[entry->stack] += share > 0 ? (float)share : 0;
        }
    }
    for (size_t i = count - 1; i > 0; i--)
        weights[stacks[i].caller] += weights[i];
    float *sorted = memcpy(weights + count, weights, count * sizeof *weights);
    qsort(sorted, count, sizeof *sorted, by_falling_weight);

    float limit = sorted[MAX_COMMON_STACKS];
    bool *is_rare = limit > 0 ? memory_zeroed(count, sizeof *is_rare) : NULL;
    for (size_t i = 1; is_rare && i < count; i++)
        is_rare[i] = weights[i] <= limit;
    free(weights);
    return is_rare;
}

void html_tree_init(struct html_tree *tree, struct html_page *page, const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    *tree = (struct html_tree){
        .page = page,
        .table = html_table(page->data, "nodes", "back name kind"),
        .analysis = analysis,
        .node_of_stack = memory_zeroed(arrlenu(profile->stacks), sizeof(uint32_t)),
        .name_of_frame = memory_zeroed(arrlenu(profile->frames), sizeof(uint32_t)),
        .is_library = memory_zeroed(arrlenu(profile->frames), sizeof(bool)),
        .is_rare = find_rare_stacks(analysis),
    };
    json_object_set_new(page->data, "has_rare_calls", json_boolean(tree->is_rare));
    html_add_row(tree->table, 0, html_string(page, "all"), NODE_OTHER);
    arrput(tree->names, 0);
}

void html_tree_free(struct html_tree *tree)
{
    arrfree(tree->names);
    hmfree(tree->nodes);
    free(tree->node_of_stack);
    free(tree->name_of_frame);
    free(tree->is_library);
    free(tree->is_rare);
}

static uint32_t add_frame(struct html_tree *tree, uint32_t parent, uint64_t index)
{
    static const enum node_kind kinds[FRAME_KIND_COUNT] = {
        [FRAME_OCAML] = NODE_LIBRARY, [FRAME_PARTIAL_APPLICATION] = NODE_LIBRARY,
        [FRAME_NATIVE] = NODE_NATIVE, [FRAME_GC] = NODE_GC,
        [FRAME_AGENT] = NODE_OTHER,   [FRAME_RUNTIME] = NODE_NATIVE,
        [FRAME_CUT] = NODE_OTHER,
    };
    const struct profile *profile = tree->analysis->profile;
    const struct frame *frame = &profile->frames[index];
    if (!tree->name_of_frame[index]) {
        tree->name_of_frame[index] = html_string(tree->page, profile->strings[frame->function]);
        tree->is_library[index] =
            frame_is_library(profile, frame, tree->analysis->selection.libraries);
    }
    return find_child(tree, parent, tree->name_of_frame[index],
                      tree->is_library[index] ? kinds[frame->kind] : NODE_OWN);
}

/* What a rare stack has in `node_of_stack` is the node that stands for its rare part. */
static uint32_t extend_path(struct html_tree *tree, uint32_t parent, uint64_t stack)
{
    if (tree->is_rare && tree->is_rare[stack])
        return find_child(tree, parent, html_string(tree->page, "(rare calls)"), NODE_OTHER);
    return add_frame(tree, parent, tree->analysis->profile->stacks[stack].frame);
}

static uint32_t find_path(struct html_tree *tree, uint64_t stack)
{
    const struct stack *stacks = tree->analysis->profile->stacks;
    const bool *is_in_focus = tree->analysis->is_stack_in_focus;
    uint32_t *unmerged = NULL;
    for (; stack && !tree->node_of_stack[stack] && (!is_in_focus || is_in_focus[stack]);
         stack = stacks[stack].caller)
        arrput(unmerged, (uint32_t)stack);
    uint32_t node = tree->node_of_stack[stack];
    while (arrlen(unmerged) > 0) {
        stack = arrpop(unmerged);
        node = tree->node_of_stack[stack] = extend_path(tree, node, stack);
    }
    arrfree(unmerged);
    return node;
}

uint32_t html_tree_node(struct html_tree *tree, uint64_t stack)
{
    const struct stack *top = &tree->analysis->profile->stacks[stack];
    if (tree->is_rare && tree->is_rare[stack])
        return add_frame(tree, find_path(tree, top->caller), top->frame);
    return find_path(tree, stack);
}
