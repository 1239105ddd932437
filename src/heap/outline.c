#include "heap/outline.h"

#include "base/containers.h"
#include "base/macros.h"

/* Past these, blocks count in the step above them. */
enum { MAX_DEPTH = 24, MAX_STEPS = 1 << 19 };

enum { CACHE_ENTRIES = 1 << 12, MOST_REPEATS = 3 };

/* Where a block of some class goes, given the step of its dominator. */
struct move {
    uint64_t key;
    uint32_t value;
};

struct folding {
    const struct heap_graph *graph;
    struct outline_step *steps;
    struct move *moves, cache[CACHE_ENTRIES];
    uint32_t *holder_of_set;
    struct {
        struct root_set key;
        uint32_t value;
    } * holders;
};

static uint32_t add_step(struct folding *folding, struct outline_step step)
{
    arrput(folding->steps, step);
    return (uint32_t)arrlenu(folding->steps) - 1;
}

static int compare_roots(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Sets that name the same roots in another order are one holder. */
static uint32_t holder_of(struct folding *folding, const struct sharers *sharers, uint32_t set)
{
    if (folding->holder_of_set[set])
        return folding->holder_of_set[set];
    struct root_set key = sharers->sets[set];
    for (size_t i = root_set_named(&key); i < COUNT_OF(key.roots); i++)
        key.roots[i] = 0;
    qsort(key.roots, root_set_named(&key), sizeof *key.roots, compare_roots);
    uint32_t holder = hmget(folding->holders, key);
    if (!holder) {
        holder = (uint32_t)arrlenu(folding->steps);
        add_step(folding, (struct outline_step){.holder = holder, .set = set});
        hmput(folding->holders, key, holder);
    }
    return folding->holder_of_set[set] = holder;
}

/* A pair inside a list's cell is not more of the list. */
static bool continues_run(enum held_kind kind, bool is_last_field)
{
    return kind == HELD_LIST ? is_last_field : kind != HELD_ARRAY;
}

/* A class that keeps coming back on the way down belongs to types that recur through each other. */
static uint32_t recurring_step(const struct outline_step *steps, uint32_t above, uint32_t class)
{
    uint32_t latest = 0, repeats = 0;
    for (uint32_t step = above; steps[step].parent; step = steps[step].parent)
        if (steps[step].class == class && repeats++ == 0)
            latest = step;
    return repeats >= MOST_REPEATS ? latest : 0;
}

static uint32_t choose_step(struct folding *folding, uint32_t above, uint32_t class,
                            bool is_last_field)
{
    struct outline_step *steps = folding->steps, from = steps[above];
    if (from.class == class && continues_run(folding->graph->classes[class].kind, is_last_field))
        return above;
    uint32_t recurring = recurring_step(steps, above, class);
    if (recurring) {
        steps[recurring].is_no_list = true;
        return recurring;
    }
    if (from.depth == MAX_DEPTH || arrlen(steps) >= MAX_STEPS)
        return above;
    for (int is_last = 0; is_last < 2; is_last++) {
        uint32_t sibling = hmget(folding->moves, (uint64_t)above << 32 | class << 1 | is_last);
        if (sibling && steps[sibling].parent == above)
            return sibling;
    }
    return add_step(folding, (struct outline_step){.parent = above,
                                                   .holder = from.holder,
                                                   .class = class,
                                                   .depth = from.depth + 1});
}

static uint32_t step_below(struct folding *folding, uint32_t above, uint32_t class,
                           bool is_last_field)
{
    uint64_t key = (uint64_t)above << 32 | class << 1 | is_last_field;
    struct move *cached = &folding->cache[key * 0x9e3779b97f4a7c15 >> 40 & (CACHE_ENTRIES - 1)];
    if (cached->key != key) {
        uint32_t step = hmget(folding->moves, key);
        if (!step) {
            step = choose_step(folding, above, class, is_last_field);
            hmput(folding->moves, key, step);
        }
        *cached = (struct move){key, step};
    }
    return cached->value;
}

static uint32_t place_block(struct folding *folding, uint32_t node, uint32_t above,
                            uint32_t parent_step)
{
    const struct heap_shape *shape = graph_shape(folding->graph, node);
    bool is_last_field = folding->graph->nodes[node].is_last_field;
    uint32_t placed = step_below(folding, above, shape->class, is_last_field);
    struct outline_step *step = &folding->steps[placed];
    retained_add(&step->retained, &shape->own);
    if (step->class == shape->class) {
        step->blocks++;
        step->own_words += shape->own.words;
        /* A queue's last cell is of the same run, though the queue itself dominates it. */
        step->runs += placed != above && placed != parent_step;
    }
    return placed;
}

struct outline_step *outline_make(const struct heap_graph *graph, uint32_t *dominators,
                                  const struct sharers *sharers, const struct progress *progress)
{
    struct folding *folding = memory_zeroed(1, sizeof *folding);
    folding->graph = graph;
    folding->holder_of_set = memory_zeroed(arrlenu(sharers->sets), sizeof(uint32_t));
    add_step(folding, (struct outline_step){0});

    uint32_t *step_of = dominators; /* each entry changes meaning as its turn comes */
    const uint32_t *next_set = sharers->set_of_head;
    for (uint32_t node = 1; node < graph->node_count; node++) {
        uint32_t parent = graph->nodes[node].parent;
        uint32_t above =
            dominators[node] ? step_of[dominators[node]] : holder_of(folding, sharers, *next_set++);
        step_of[node] = parent ? place_block(folding, node, above, step_of[parent]) : above;
        progress_count(progress, STAGE_RANKING, node, graph->node_count);
    }

    struct outline_step *steps = folding->steps;
    arreach (lap, graph->laps) {
        steps[steps[step_of[lap->node]].holder].marking_ns += lap->ns;
        steps[0].marking_ns += lap->ns;
    }
    for (size_t step = arrlenu(steps) - 1; step > 0; step--)
        retained_add(&steps[steps[step].parent].retained, &steps[step].retained);
    hmfree(folding->moves);
    hmfree(folding->holders);
    free(folding->holder_of_set);
    free(folding);
    return steps;
}
