#include "analysis/groups.h"

#include "analysis/callers.h"
#include "analysis/inclusive.h"
#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>
#include <string.h>

struct place {
    uint64_t function;
    uint64_t file;
    uint64_t line;
};

struct grouper {
    const struct analysis *analysis;
    enum grouping grouping;
    struct groups *groups;
    struct callers callers;
    uint32_t *row_of_frame; /* plus 1, until the totals need it; 0 if not yet looked up */
    struct {
        struct place key;
        uint32_t value;
    } * places;
    struct {
        char *key;
        uint32_t value;
    } * modules;
};

static bool has_totals(enum grouping grouping)
{
    return grouping != GROUP_BY_CALLER && grouping != GROUP_BY_LINE;
}

static char *module_name(const struct profile *profile, const struct frame *frame)
{
    static const char *const of_kind[FRAME_KIND_COUNT] = {
        [FRAME_NATIVE] = "(C code)",
        [FRAME_GC] = "(GC)",
        [FRAME_PARTIAL_APPLICATION] = "(partial application)",
    };
    const char *function = profile->strings[frame->function];
    size_t length = frame->kind == FRAME_OCAML ? name_module_length(function) : 0;
    if (length)
        return memory_format("%.*s", (int)length, function);
    return memory_format("%s", of_kind[frame->kind] ? of_kind[frame->kind] : function);
}

static uint32_t add_row(struct grouper *grouper, const char *name, uint64_t frame)
{
    struct group row = {.name = name,
                        .kind = grouper->analysis->profile->frames[frame].kind,
                        .is_library = grouper->callers.is_library[frame]};
    arrput(grouper->groups->rows, row);
    return (uint32_t)arrlen(grouper->groups->rows) - 1;
}

static uint32_t find_module(struct grouper *grouper, uint64_t frame)
{
    const struct profile *profile = grouper->analysis->profile;
    char *name = module_name(profile, &profile->frames[frame]);
    ptrdiff_t known = shgeti(grouper->modules, name);
    if (known >= 0) {
        free(name);
        return grouper->modules[known].value;
    }
    uint32_t row = add_row(grouper, name, frame);
    arrput(grouper->groups->names, name);
    shput(grouper->modules, name, row);
    return row;
}

static uint32_t find_place(struct grouper *grouper, uint64_t index)
{
    const struct profile *profile = grouper->analysis->profile;
    const struct frame *frame = &profile->frames[index];
    struct place place = {.function = frame->function};
    if (!has_totals(grouper->grouping) && frame->file)
        place = (struct place){frame->function, frame->file, frame->line};

    ptrdiff_t known = hmgeti(grouper->places, place);
    uint32_t at = known >= 0 ? grouper->places[known].value
                             : add_row(grouper, profile->strings[frame->function], index);
    if (known < 0)
        hmput(grouper->places, place, at);
    struct group *row = &grouper->groups->rows[at];
    bool is_earlier =
        frame->line < row->line || (frame->line == row->line && frame->column < row->column);
    if (frame->file && (!row->file || is_earlier)) {
        row->file = profile->strings[frame->file];
        row->line = frame->line;
        row->column = frame->column;
    }
    return at;
}

static uint32_t find_row(struct grouper *grouper, uint64_t frame)
{
    if (!grouper->row_of_frame[frame])
        grouper->row_of_frame[frame] =
            1 + (grouper->grouping == GROUP_BY_MODULE ? find_module(grouper, frame)
                                                      : find_place(grouper, frame));
    return grouper->row_of_frame[frame] - 1;
}

static uint32_t add_self(struct grouper *grouper, uint64_t stack, const struct cost *cost)
{
    uint32_t row = find_row(grouper, grouper->analysis->profile->stacks[stack].frame);
    cost_add(&grouper->groups->rows[row].self, cost);
    return row;
}

/* From a row's line, through one library function: string 0 for none. */
struct route {
    uint64_t row;
    uint64_t function;
};

struct route_cost {
    struct route key;
    struct cost value;
};

/* Words decide between routes whose GC time could as well be none: a block or two that survived by
 * chance must not name the route. */
static double route_weight(const struct cost *cost)
{
    const double ns_per_word = 1e-6;
    double ns = cost->value[METRIC_GC_NS];
    return (ns > 2 * sqrt(cost->variance[METRIC_GC_NS]) ? ns : 0) +
           ns_per_word * cost_value(cost, METRIC_WORDS);
}

static void choose_routes(struct group *rows, const struct route_cost *routes,
                          const struct profile *profile)
{
    double *best = memory_zeroed(arrlenu(rows), sizeof *best);
    for (ptrdiff_t i = 0; i < hmlen(routes); i++) {
        struct route route = routes[i].key;
        double weight = route_weight(&routes[i].value);
        if (weight <= best[route.row])
            continue;
        best[route.row] = weight;
        rows[route.row].via = route.function ? profile->strings[route.function] : NULL;
    }
    free(best);
}

static void add_callers(struct grouper *grouper)
{
    const struct analysis *analysis = grouper->analysis;
    struct route_cost *routes = NULL;
    arreach (entry, analysis->stacks) {
        struct caller caller = callers_find(&grouper->callers, entry->stack);
        struct route route = {add_self(grouper, caller.stack, &entry->cost),
                              profile_top_frame(analysis->profile, caller.via)->function};
        if (hmgeti(routes, route) < 0)
            hmput(routes, route, (struct cost){0});
        cost_add(&hmgetp(routes, route)->value, &entry->cost);
    }
    choose_routes(grouper->groups->rows, routes, analysis->profile);
    hmfree(routes);

    /* A site that is all library has callers that only its samples know. */
    arreach (correction, analysis->sites) {
        uint64_t stack = callers_find(&grouper->callers, correction->site).stack;
        if (!grouper->callers.is_library[analysis->profile->stacks[stack].frame])
            add_self(grouper, stack, &correction->cost);
    }
}

static void add_totals(struct grouper *grouper)
{
    const struct analysis *analysis = grouper->analysis;
    size_t frames = arrlenu(analysis->profile->frames);
    for (size_t frame = 0; frame < frames; frame++)
        find_row(grouper, frame);
    for (size_t frame = 0; frame < frames; frame++)
        grouper->row_of_frame[frame]--;
    struct group *rows = grouper->groups->rows;
    struct cost *costs = inclusive_costs(arrlenu(rows), grouper->row_of_frame, analysis);
    for (size_t row = 0; row < arrlenu(rows); row++)
        rows[row].total = costs[row];
    free(costs);
}

/* Corrections cancel sampled figures only up to rounding. */
static void tidy(struct cost *cost, bool has_all_allocation)
{
    for (int metric = 0; metric <= METRIC_BOXED_INT_WORDS; metric++) {
        double value = cost->value[metric];
        cost->value[metric] = value < 0.5 ? 0 : round(value);
        if (cost->variance[metric] < fmax(1e-10 * value * value, 1))
            cost->variance[metric] = 0;
    }
    double *value = cost->value;
    value[METRIC_PROMOTED_WORDS] = fmin(value[METRIC_PROMOTED_WORDS], value[METRIC_MINOR_WORDS]);
    for (int metric = METRIC_LIVE_WORDS; has_all_allocation && metric <= METRIC_PEAK_LIVE_WORDS;
         metric++)
        value[metric] = fmin(value[metric], cost_value(cost, METRIC_WORDS));
    if (has_all_allocation)
        value[METRIC_OFF_HEAP_LIVE_BYTES] =
            fmin(value[METRIC_OFF_HEAP_LIVE_BYTES], value[METRIC_OFF_HEAP_BYTES]);
}

static bool is_empty(const struct cost *cost)
{
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        if (cost->value[metric] != 0)
            return false;
    return cost->levers[LEVER_FINALISED_WORDS] == 0;
}

static void finish_rows(struct grouper *grouper)
{
    struct group *rows = grouper->groups->rows;
    bool is_whole = grouper->analysis->summary.is_whole;
    size_t kept = 0;
    arreach (row, rows) {
        tidy(&row->self, is_whole);
        if (has_totals(grouper->grouping)) {
            tidy(&row->total, is_whole);
            /* A total is uncertain by one sample at least: a callee may have had none. */
            const struct cost *sampled =
                row->total.value[METRIC_SAMPLES] > 0 ? &row->total : &grouper->analysis->whole;
            row->total.variance[METRIC_MINOR_WORDS] +=
                pow(cost_value(sampled, METRIC_WORDS) / fmax(sampled->value[METRIC_SAMPLES], 1), 2);
        } else {
            row->total = row->self;
        }
        if (!is_empty(&row->total))
            rows[kept++] = *row;
    }
    arrsetlen(grouper->groups->rows, kept);
}

void groups_compute(struct groups *out, const struct analysis *analysis, enum grouping grouping)
{
    *out = (struct groups){0};
    struct grouper grouper = {
        .analysis = analysis,
        .grouping = grouping,
        .groups = out,
        .row_of_frame = memory_zeroed(arrlenu(analysis->profile->frames), sizeof(uint32_t)),
    };
    callers_init(&grouper.callers, analysis->profile, &analysis->selection);
    if (grouping == GROUP_BY_CALLER || grouping == GROUP_BY_CALLING_FUNCTION) {
        add_callers(&grouper);
    } else {
        arreach (entry, analysis->stacks)
            add_self(&grouper, entry->stack, &entry->cost);
        arreach (correction, analysis->sites)
            add_self(&grouper, correction->site, &correction->cost);
    }
    if (has_totals(grouping))
        add_totals(&grouper);
    finish_rows(&grouper);

    callers_free(&grouper.callers);
    free(grouper.row_of_frame);
    hmfree(grouper.places);
    shfree(grouper.modules);
}

void groups_free(struct groups *groups)
{
    arreach (name, groups->names)
        free(*name);
    arrfree(groups->names);
    arrfree(groups->rows);
}

struct order {
    enum metric metric;
    bool by_total;
};

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct order *order = context;
    const struct group *a = left;
    const struct group *b = right;
    const enum metric keys[] = {order->metric, METRIC_WORDS};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        double of_a = cost_value(order->by_total ? &a->total : &a->self, keys[i]);
        double of_b = cost_value(order->by_total ? &b->total : &b->self, keys[i]);
        if (of_a != of_b)
            return of_a > of_b ? -1 : 1;
    }
    int by_name = strcmp(a->name, b->name);
    if (by_name)
        return by_name;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return strcmp(a->file ? a->file : "", b->file ? b->file : "");
}

void groups_sort(struct groups *groups, enum metric metric, bool by_total)
{
    if (groups->rows)
        qsort_r(groups->rows, arrlenu(groups->rows), sizeof *groups->rows, compare_rows,
                &(struct order){metric, by_total});
}

const struct group *groups_find(const struct groups *groups, const char *name)
{
    arreach (row, groups->rows)
        if (strcmp(row->name, name) == 0)
            return row;
    return NULL;
}
