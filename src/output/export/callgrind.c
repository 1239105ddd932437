#include "output/export/callgrind.h"

#include "analysis/stack_table.h"
#include "base/containers.h"
#include "output/export/metrics.h"
#include "output/notes.h"

/* Readers tell functions apart by name and file. Both are positions in `names`. */
struct function {
    size_t name;
    size_t file;
};

struct position {
    size_t function;
    uint64_t line;
};

enum { NO_CALLEE = -1 };

/* A line's own cost, or its calls to one function. */
struct item {
    struct position at;
    ptrdiff_t callee;
};

struct graph {
    const struct profile *profile;
    size_t metric_count;
    struct {
        char *key;
        struct {
            bool as_function, as_file;
        } value; /* whether its number has been defined in the output */
    } * names;
    struct {
        struct function key;
        const struct stack_table_entry *value; /* the last entry that passed through it */
    } * functions;
    struct {
        struct item key;
        size_t value; /* where its figures begin */
    } * items;
    uint64_t *figures;
    size_t *function_of_frame; /* plus 1; 0 if not yet looked up */
};

static size_t find_name(struct graph *graph, const char *name)
{
    if (shgeti(graph->names, name) < 0)
        shputs(graph->names, (__typeof__(*graph->names)){.key = (char *)name});
    return (size_t)shgeti(graph->names, name);
}

static size_t find_function(struct graph *graph, const char *name, const char *file)
{
    struct function function = {find_name(graph, name), find_name(graph, *file ? file : "???")};
    if (hmgeti(graph->functions, function) < 0)
        hmput(graph->functions, function, NULL);
    return (size_t)hmgeti(graph->functions, function);
}

static struct position position_of(struct graph *graph, uint64_t index)
{
    const struct frame *frame = &graph->profile->frames[index];
    char *const *strings = graph->profile->strings;
    if (!graph->function_of_frame[index])
        graph->function_of_frame[index] =
            1 + find_function(graph, strings[frame->function], strings[frame->file]);
    return (struct position){graph->function_of_frame[index] - 1, frame->line};
}

static void charge(struct graph *graph, struct item item, const int64_t *figures)
{
    ptrdiff_t at = hmgeti(graph->items, item);
    size_t first = at >= 0 ? graph->items[at].value : arrlenu(graph->figures);
    if (at < 0) {
        hmput(graph->items, item, first);
        for (size_t m = 0; m < graph->metric_count; m++)
            arrput(graph->figures, 0);
    }
    for (size_t m = 0; m < graph->metric_count; m++)
        graph->figures[first + m] += (uint64_t)figures[m];
}

/* Readers take a function's total to be the sum of the calls to it. So everything hangs from one
 * root, and a call to a function that is already on the stack is left out. */
static void add_entry(struct graph *graph, const struct stack_table_entry *entry,
                      const int64_t *figures)
{
    struct position *stack = NULL;
    for (uint64_t at = entry->stack; at; at = graph->profile->stacks[at].caller)
        arrput(stack, position_of(graph, graph->profile->stacks[at].frame));
    if (entry->root)
        arrput(stack, ((struct position){find_function(graph, entry->root, ""), 0}));
    struct position caller = {find_function(graph, "(all)", ""), 0};
    while (arrlen(stack)) {
        struct position callee = arrpop(stack);
        if (graph->functions[callee.function].value != entry)
            charge(graph, (struct item){caller, (ptrdiff_t)callee.function}, figures);
        graph->functions[callee.function].value = entry;
        caller = callee;
    }
    charge(graph, (struct item){caller, NO_CALLEE}, figures);
    arrfree(stack);
}

/* Always with its number, so that a name such as "(1)" stays a name. */
static void write_name(FILE *out, const char *key, size_t number, const char *name, bool *is_known)
{
    fprintf(out, "%s=(%zu)%s%s\n", key, number + 1, *is_known ? "" : " ", *is_known ? "" : name);
    *is_known = true;
}

static void write_function(FILE *out, struct graph *graph, size_t index, bool is_callee)
{
    struct function function = graph->functions[index].key;
    write_name(out, is_callee ? "cfi" : "\nfl", function.file, graph->names[function.file].key,
               &graph->names[function.file].value.as_file);
    write_name(out, is_callee ? "cfn" : "fn", function.name, graph->names[function.name].key,
               &graph->names[function.name].value.as_function);
}

static void write_figures(FILE *out, const uint64_t *figures, size_t count)
{
    for (size_t m = 0; m < count; m++)
        fprintf(out, " %lu", figures[m]);
    fputc('\n', out);
}

static int by_position(const void *left, const void *right)
{
    const struct item *a = left;
    const struct item *b = right;
    if (a->at.function != b->at.function)
        return a->at.function < b->at.function ? -1 : 1;
    if (a->at.line != b->at.line)
        return a->at.line < b->at.line ? -1 : 1;
    return (a->callee > b->callee) - (a->callee < b->callee);
}

/* Sorts the items, after which they cannot be looked up. */
static void write_items(FILE *out, struct graph *graph)
{
    if (graph->items)
        qsort(graph->items, hmlenu(graph->items), sizeof *graph->items, by_position);
    for (size_t i = 0; i < hmlenu(graph->items); i++) {
        struct item item = graph->items[i].key;
        if (i == 0 || graph->items[i - 1].key.at.function != item.at.function)
            write_function(out, graph, item.at.function, false);
        if (item.callee != NO_CALLEE) {
            write_function(out, graph, (size_t)item.callee, true);
            fputs("calls=1 0\n", out); /* calls are not counted, and readers refuse 0 */
        }
        fprintf(out, "%lu", item.at.line);
        write_figures(out, &graph->figures[graph->items[i].value], graph->metric_count);
    }
}

static void write_header(FILE *out, const struct analysis *analysis, const enum metric *metrics,
                         size_t count)
{
    const struct profile *profile = analysis->profile;
    fputs("# callgrind format\nversion: 1\ncreator: gcblame " GCBLAME_VERSION "\n", out);
    fprintf(out, "cmd: %s\n", profile->strings[profile->session.command]);
    char **notes = notes_missing(analysis);
    arreach (note, notes)
        fprintf(out, "desc: Note: %s\n", *note);
    notes_free(notes);
    fputs("positions: line\n", out);
    for (size_t m = 0; m < count; m++) {
        struct export_metric names = export_metric_of(profile, metrics[m]);
        fprintf(out, "event: %s : %s\n", names.callgrind_event, names.description);
    }
    fputs("events:", out);
    for (size_t m = 0; m < count; m++)
        fprintf(out, " %s", export_metric_of(profile, metrics[m]).callgrind_event);
    fputc('\n', out);
}

void callgrind_write(FILE *out, const struct analysis *analysis, const enum metric *metrics,
                     size_t metric_count)
{
    struct graph graph = {
        .profile = analysis->profile,
        .metric_count = metric_count,
        .function_of_frame = memory_zeroed(arrlenu(analysis->profile->frames), sizeof(size_t)),
    };
    struct stack_table table;
    stack_table_compute(&table, analysis, metrics, metric_count);
    uint64_t totals[METRIC_COUNT] = {0};
    arreach (entry, table.entries) {
        const int64_t *figures = stack_table_figures(&table, entry);
        add_entry(&graph, entry, figures);
        for (size_t m = 0; m < metric_count; m++)
            totals[m] += (uint64_t)figures[m];
    }
    write_header(out, analysis, metrics, metric_count);
    write_items(out, &graph);
    fputs("\ntotals:", out);
    write_figures(out, totals, metric_count);

    stack_table_free(&table);
    shfree(graph.names);
    hmfree(graph.functions);
    hmfree(graph.items);
    arrfree(graph.figures);
    free(graph.function_of_frame);
}
