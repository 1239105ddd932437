/* Walks the tree of stacks depth first. A row's total is the sum of the subtrees at its outermost
 * occurrences, so a cost is added up only where one of those ends. */
#include "analysis/inclusive.h"

#include "base/containers.h"

/* The stacks that lead to a cost. Each array has an entry for each stack, 0 for none. */
struct tree {
    uint32_t *first_callee;
    uint32_t *next_sibling; /* UINT32_MAX ends the list */
    uint32_t *own_cost;     /* in analysis->stacks, plus 1 */
    uint32_t *correction;   /* in analysis->sites, plus 1 */
};

static void link_to_root(struct tree *tree, const struct stack *stacks, uint64_t stack)
{
    for (; stack && !tree->next_sibling[stack]; stack = stacks[stack].caller) {
        uint32_t *first = &tree->first_callee[stacks[stack].caller];
        tree->next_sibling[stack] = *first ? *first : UINT32_MAX;
        *first = (uint32_t)stack;
    }
}

struct walk {
    const struct analysis *analysis;
    const uint32_t *row_of_frame;
    struct cost *costs; /* per row */
    struct tree tree;
    uint32_t *outermost; /* per row: the stack where the current path first entered it */
    struct cost *sums;   /* one for each of those, innermost last */
};

static void enter(struct walk *walk, uint32_t stack)
{
    uint32_t row = walk->row_of_frame[walk->analysis->profile->stacks[stack].frame];
    if (!walk->outermost[row]) {
        walk->outermost[row] = stack;
        arrput(walk->sums, (struct cost){0});
    }
    if (walk->tree.own_cost[stack])
        cost_add(&arrlast(walk->sums),
                 &walk->analysis->stacks[walk->tree.own_cost[stack] - 1].cost);
    if (walk->tree.correction[stack])
        cost_add(&arrlast(walk->sums),
                 &walk->analysis->sites[walk->tree.correction[stack] - 1].cost);
}

static void leave(struct walk *walk, uint32_t stack)
{
    uint32_t row = walk->row_of_frame[walk->analysis->profile->stacks[stack].frame];
    if (walk->outermost[row] != stack)
        return;
    walk->outermost[row] = 0;
    struct cost *subtree = &arrlast(walk->sums);
    cost_add(&walk->costs[row], subtree);
    cost_add(subtree - 1, subtree);
    arrsetlen(walk->sums, arrlenu(walk->sums) - 1);
}

static void walk_tree(struct walk *walk)
{
    const struct tree *tree = &walk->tree;
    arrput(walk->sums, (struct cost){0});
    for (uint32_t stack = tree->first_callee[0]; stack;) {
        enter(walk, stack);
        uint32_t next = tree->first_callee[stack];
        while (!next && stack) {
            leave(walk, stack);
            if (tree->next_sibling[stack] != UINT32_MAX)
                next = tree->next_sibling[stack];
            stack = (uint32_t)walk->analysis->profile->stacks[stack].caller;
        }
        stack = next;
    }
}

struct cost *inclusive_costs(size_t row_count, const uint32_t *row_of_frame,
                             const struct analysis *analysis)
{
    const struct stack *stacks = analysis->profile->stacks;
    size_t count = arrlenu(stacks);
    uint32_t *links = memory_zeroed(4 * count, sizeof *links);
    struct walk walk = {
        .analysis = analysis,
        .row_of_frame = row_of_frame,
        .costs = memory_zeroed(row_count, sizeof(struct cost)),
        .tree = {links, links + count, links + 2 * count, links + 3 * count},
        .outermost = memory_zeroed(row_count, sizeof(uint32_t)),
    };
    for (uint32_t i = 0; i < arrlenu(analysis->stacks); i++) {
        walk.tree.own_cost[analysis->stacks[i].stack] = i + 1;
        link_to_root(&walk.tree, stacks, analysis->stacks[i].stack);
    }
    for (uint32_t i = 0; i < arrlenu(analysis->sites); i++) {
        walk.tree.correction[analysis->sites[i].site] = i + 1;
        link_to_root(&walk.tree, stacks, analysis->sites[i].site);
    }
    walk_tree(&walk);
    arrfree(walk.sums);
    free(walk.outermost);
    free(links);
    return walk.costs;
}
