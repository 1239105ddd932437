#include "page/tree.h"

#include "analysis/callers.h"
#include "base/containers.h"
#include "page/reply.h"

/* What colours a node. As `nodeKinds` in web/src/data.ts. */
enum node_kind { NODE_OWN, NODE_LIBRARY, NODE_NATIVE, NODE_GC, NODE_OTHER };

static enum node_kind kind_of(const struct callers *callers, uint64_t frame)
{
    static const enum node_kind kinds[FRAME_KIND_COUNT] = {
        [FRAME_OCAML] = NODE_LIBRARY, [FRAME_PARTIAL_APPLICATION] = NODE_LIBRARY,
        [FRAME_NATIVE] = NODE_NATIVE, [FRAME_GC] = NODE_GC,
        [FRAME_AGENT] = NODE_OTHER,   [FRAME_RUNTIME] = NODE_NATIVE,
        [FRAME_CUT] = NODE_OTHER,
    };
    if (!frame)
        return NODE_OTHER;
    return callers->is_library[frame] ? kinds[callers->profile->frames[frame].kind] : NODE_OWN;
}

static void reply_nodes(const struct page_tree *tree, const struct analysis *whole)
{
    const struct profile *profile = whole->profile;
    struct callers callers;
    callers_init(&callers, profile, &whole->selection);
    size_t count = tree->node_count;
    uint32_t *parents = memory_zeroed(3 * count, sizeof *parents);
    uint32_t *names = parents + count, *kinds = names + count;
    uint32_t *name_of_string = memory_zeroed(arrlenu(profile->strings), sizeof *name_of_string);
    uint32_t name_count = 0;

    reply_object("tree");
    reply_list("names");
    for (size_t node = 0; node < count; node++) {
        uint64_t frame = tree->paths.frames[node];
        uint32_t *name = &name_of_string[profile->frames[frame].function];
        if (!frame || !*name) {
            reply_text(NULL, node ? paths_name(&tree->paths, node) : "all");
            *name = name_count++;
        }
        names[node] = *name;
        parents[node] = (uint32_t)paths_caller(&tree->paths, node);
        kinds[node] = kind_of(&callers, frame);
    }
    reply_end();
    reply_indexes("parent", parents, count);
    reply_indexes("name", names, count);
    reply_indexes("kind", kinds, count);
    reply_end();
    free(name_of_string);
    free(parents);
    callers_free(&callers);
}

void page_tree_make(struct page_tree *tree, const struct analysis *whole)
{
    paths_init(&tree->paths, true);
    path_finder_init(&tree->finder, &tree->paths, whole->profile);
    tree->finder.is_in_focus = whole->is_stack_in_focus;
    for (size_t stack = 1; stack < arrlenu(whole->profile->stacks); stack++)
        if (analysis_is_in_focus(whole, stack))
            path_finder_find(&tree->finder, stack);
    tree->finder.is_in_focus = NULL; /* it goes with `whole`, and every answer is now known */
    tree->node_count = paths_count(&tree->paths);
    reply_nodes(tree, whole);
}

void page_tree_reply_costs(struct page_tree *tree, const struct analysis *analysis,
                           enum metric metric)
{
    double *own = memory_zeroed(tree->node_count, sizeof *own);
    arreach (entry, analysis->stacks)
        own[path_finder_find(&tree->finder, entry->stack)] += cost_value(&entry->cost, metric);
    reply_numbers("own", own, tree->node_count);
    reply_number("whole", analysis_whole(analysis, metric));
    free(own);
}
