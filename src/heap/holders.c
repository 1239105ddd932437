#include "heap/holders.h"

#include "base/containers.h"
#include "base/macros.h"
#include "heap/dominators.h"
#include "heap/outline.h"

struct ranking {
    const struct heap_graph *graph;
    const struct sharers *sharers;
    const struct outline_step *steps;
    struct profile *profile;
    struct interval *interval;
};

static uint64_t string_of(const struct ranking *ranking, const char *text)
{
    return text ? profile_intern_string(ranking->profile, text) : 0;
}

static const struct heap_root *nearest_root(const struct ranking *ranking, uint32_t holder)
{
    return &ranking->graph->roots[ranking->sharers->sets[ranking->steps[holder].set].roots[0]];
}

static struct holder holder_row(const struct ranking *ranking, const struct outline_step *step)
{
    const struct root_set *set = &ranking->sharers->sets[step->set];
    struct holder row = {.identity = set->count,
                         .root_count = root_set_named(set),
                         .has_more_roots = set->count > HOLDER_NAMED_ROOTS,
                         .retained = step->retained,
                         .marking_ns = step->marking_ns};
    const struct heap_root *eldest = NULL;
    for (uint32_t i = 0; i < row.root_count; i++) {
        const struct heap_root *root = &ranking->graph->roots[set->roots[i]];
        row.identity += root->identity;
        if (!root->is_passing && (!eldest || root < eldest))
            eldest = root;
        row.roots[i] = (struct root_name){.kind = root->kind,
                                          .module = string_of(ranking, root->module),
                                          .function = string_of(ranking, root->place.function),
                                          .file = string_of(ranking, root->place.file),
                                          .line = root->place.line};
    }
    row.family = eldest ? eldest->identity : 0;
    return row;
}

static struct held held_row(const struct ranking *ranking, const struct outline_step *step)
{
    enum { LONGEST_RECORD_WORDS = 64 }; /* in practice */
    const struct heap_class *class = &ranking->graph->classes[step->class];
    /* A pair whose second part is a pair is no list either. */
    bool is_list = !step->is_no_list && step->blocks > 2 * step->runs;
    bool is_plain =
        class->kind == HELD_LIST
            ? !is_list
            : class->kind == HELD_ARRAY && step->own_words <= step->blocks * LONGEST_RECORD_WORDS;
    return (struct held){.kind = is_plain ? HELD_BLOCK : class->kind,
                         .function = string_of(ranking, class->place.function),
                         .file = string_of(ranking, class->place.file),
                         .line = class->place.line,
                         .blocks = step->blocks,
                         .own_words = step->own_words,
                         .runs = step->runs,
                         .retained = step->retained};
}

static int compare_steps(const void *a, const void *b, void *steps)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    uint64_t first_bytes = retained_bytes(&((struct outline_step *)steps)[first].retained);
    uint64_t second_bytes = retained_bytes(&((struct outline_step *)steps)[second].retained);
    return first_bytes != second_bytes ? (first_bytes < second_bytes ? 1 : -1)
                                       : (first > second) - (first < second);
}

/* A step is kept if it could be on its holder's path, or seen in a flame graph of the whole. */
static bool is_worth_a_row(const struct outline_step *steps, const struct outline_step *step)
{
    uint64_t bytes = retained_bytes(&step->retained);
    return bytes >= retained_bytes(&steps[step->holder].retained) / 4 ||
           bytes > retained_bytes(&steps[0].retained) / 2000;
}

static void add_rows(const struct ranking *ranking)
{
    const struct outline_step *steps = ranking->steps;
    struct interval *interval = ranking->interval;
    uint32_t *largest = NULL;
    for (uint32_t step = 1; step < arrlenu(steps); step++)
        if (!steps[step].parent && retained_bytes(&steps[step].retained))
            arrput(largest, step);
    if (largest)
        qsort_r(largest, arrlenu(largest), sizeof *largest, compare_steps, (void *)steps);

    uint32_t *row_of = memory_zeroed(arrlenu(steps), sizeof *row_of); /* 1 + its position */
    for (size_t i = 0; i < MIN(arrlenu(largest), SNAPSHOT_MAX_HOLDERS); i++) {
        arrput(interval->holders, holder_row(ranking, &steps[largest[i]]));
        row_of[largest[i]] = (uint32_t)i + 1;
    }
    for (size_t i = 1; i < arrlenu(steps); i++) {
        const struct outline_step *step = &steps[i];
        if (!row_of[step->parent] || !is_worth_a_row(steps, step))
            continue;
        struct held row = held_row(ranking, step);
        row.holder = row_of[step->holder] - 1;
        row.parent = step->parent == step->holder ? 0 : row_of[step->parent];
        arrput(interval->held, row);
        row_of[i] = (uint32_t)arrlenu(interval->held);
    }
    free(row_of);
    arrfree(largest);
}

static void add_totals(const struct ranking *ranking, struct heap_snapshot *snapshot)
{
    snapshot->live = ranking->steps[0].retained;
    snapshot->marking_ns = ranking->steps[0].marking_ns;
    arreach (step, ranking->steps) {
        bool is_holder = step != ranking->steps && !step->parent;
        if (is_holder && nearest_root(ranking, step->holder)->kind == HOLDER_LOST_FIBERS) {
            snapshot->lost_fiber_bytes += step->retained.fiber_bytes;
            snapshot->live.fiber_bytes -= step->retained.fiber_bytes;
        }
    }
}

void holders_rank(const struct heap_graph *graph, struct profile *profile,
                  struct interval *interval, const struct progress *progress)
{
    uint32_t *dominators = dominators_find(graph, progress);
    struct sharers sharers;
    sharers_find(&sharers, graph, dominators, progress);
    struct outline_step *steps = outline_make(graph, dominators, &sharers, progress);
    PAGES_FREE(dominators, graph->node_count);

    struct ranking ranking = {graph, &sharers, steps, profile, interval};
    add_rows(&ranking);
    add_totals(&ranking, interval->snapshots);
    arrfree(steps);
    sharers_free(&sharers);
}
