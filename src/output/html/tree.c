#include "output/html/tree.h"

#include "base/containers.h"
#include "base/macros.h"

#include <string.h>

/* This bounds the size of a page, however long the recording. */
enum { MAX_COMMON_STACKS = 120000 };

/* What colours a node. As in web/src/data.ts. */
enum node_kind { NODE_OWN, NODE_LIBRARY, NODE_NATIVE, NODE_GC, NODE_OTHER };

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

void html_tree_init(struct html_tree *tree, struct html_page *page, const struct analysis *analysis,
                    const bool *is_library)
{
    *tree = (struct html_tree){
        .page = page,
        .table = html_table(page->data, "nodes", "back name kind"),
        .node_count = 1,
        .is_library = is_library,
        .is_rare = find_rare_stacks(analysis),
    };
    paths_init(&tree->paths, true);
    path_finder_init(&tree->finder, &tree->paths, analysis->profile);
    tree->finder.is_in_focus = analysis->is_stack_in_focus;
    tree->finder.is_rare = tree->is_rare;
    json_object_set_new(page->data, "has_rare_calls", json_boolean(tree->is_rare));
    html_add_row(tree->table, 0, html_string(page, "all"), NODE_OTHER);
}

void html_tree_free(struct html_tree *tree)
{
    path_finder_free(&tree->finder);
    paths_free(&tree->paths);
    free(tree->is_rare);
}

static enum node_kind kind_of(const struct html_tree *tree, uint64_t frame)
{
    static const enum node_kind kinds[FRAME_KIND_COUNT] = {
        [FRAME_OCAML] = NODE_LIBRARY, [FRAME_PARTIAL_APPLICATION] = NODE_LIBRARY,
        [FRAME_NATIVE] = NODE_NATIVE, [FRAME_GC] = NODE_GC,
        [FRAME_AGENT] = NODE_OTHER,   [FRAME_RUNTIME] = NODE_NATIVE,
        [FRAME_CUT] = NODE_OTHER,
    };
    if (!frame)
        return NODE_OTHER;
    return tree->is_library[frame] ? kinds[tree->finder.profile->frames[frame].kind] : NODE_OWN;
}

uint32_t html_tree_node(struct html_tree *tree, uint64_t stack)
{
    const struct paths *paths = &tree->paths;
    uint32_t found = path_finder_find(&tree->finder, stack);
    for (size_t node; (node = tree->node_count) < paths_count(paths); tree->node_count++)
        html_add_row(tree->table, (double)(node - paths_caller(paths, node)),
                     html_string(tree->page, paths_name(paths, node)),
                     kind_of(tree, paths->frames[node]));
    return found;
}
