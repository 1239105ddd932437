/* The call tree. Real programs have stacks hundreds deep, so the view keeps the nodes where a cost
 * ends or divides, and shortens the runs of calls that only pass it on. */
#include "output/text/views.h"

#include "analysis/call_tree.h"
#include "base/containers.h"
#include "base/macros.h"

#define MIN_SHARE 0.002
#define PASSED_ON_SHARE 0.95

enum { MIN_SHORTENED_CALLS = 3, MAX_WIDELY_INDENTED_DEPTH = 12 };

struct row {
    const struct call_node *node;
    size_t depth;
    size_t calls; /* that it stands for */
};

static double size_of(const struct view *view, const struct call_node *node)
{
    return cost_value(&node->total, view->sort);
}

static bool passes_on(const struct view *view, const struct call_node *nodes, size_t at)
{
    return at + 1 < arrlenu(nodes) && nodes[at + 1].depth > nodes[at].depth &&
           size_of(view, &nodes[at + 1]) >= PASSED_ON_SHARE * size_of(view, &nodes[at]);
}

static int by_falling_value(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a < b) - (a > b);
}

/* Keeps the `top` largest nodes that do more than pass a cost on, and all their callers. */
static void keep_largest(const struct view *view, struct call_node *nodes)
{
    double *sizes = NULL;
    for (size_t i = 0; i < arrlenu(nodes); i++)
        if (!passes_on(view, nodes, i))
            arrput(sizes, size_of(view, &nodes[i]));
    arrsort(sizes, by_falling_value);
    double min_size = arrlenu(sizes) > view->top ? sizes[view->top - 1] : 0;
    arrfree(sizes);
    size_t kept = 0;
    arreach (node, nodes)
        if (size_of(view, node) >= min_size)
            nodes[kept++] = *node;
    if (nodes)
        arrdeln(nodes, kept, arrlenu(nodes) - kept);
}

static bool has_one_callee(const struct call_node *nodes, const size_t *callees, size_t at)
{
    return at < arrlenu(nodes) && callees[at] == 1;
}

static size_t *count_callees(const struct call_node *nodes)
{
    size_t *callees = memory_zeroed(arrlenu(nodes), sizeof *callees);
    size_t *path = memory_zeroed(arrlenu(nodes), sizeof *path);
    for (size_t i = 0; i < arrlenu(nodes); i++) {
        path[nodes[i].depth] = i;
        if (nodes[i].depth)
            callees[path[nodes[i].depth - 1]]++;
    }
    free(path);
    return callees;
}

static struct row *lay_out(const struct view *view, const struct call_node *nodes, bool shortens)
{
    size_t *callees = count_callees(nodes);
    size_t *shown_depth = memory_zeroed(arrlenu(nodes) + 1, sizeof *shown_depth);
    struct row *rows = NULL;
    for (size_t i = 0, calls; i < arrlenu(nodes); i += calls) {
        /* The direct caller of a root is what an inverted tree is asked for. */
        bool continues_run = i > 0 && has_one_callee(nodes, callees, i - 1) &&
                             !(view->options->is_inverted && nodes[i].depth == 1);
        for (calls = 0; shortens && continues_run && has_one_callee(nodes, callees, i + calls) &&
                        passes_on(view, nodes, i + calls);)
            calls++;
        if (calls < MIN_SHORTENED_CALLS)
            calls = 1;
        struct row row = {&nodes[i], shown_depth[nodes[i].depth], calls};
        shown_depth[nodes[i].depth + calls] = row.depth + 1;
        arrput(rows, row);
    }
    free(shown_depth);
    free(callees);
    return rows;
}

static void add_row(const struct view *view, struct table *table, const struct row *row, int indent)
{
    const struct profile *profile = view->analysis->profile;
    const struct call_node *node = row->node;
    bool shows_self =
        !view->options->is_inverted && row->calls == 1 && cost_value(&node->self, view->sort) > 0;
    table_add(table, view_share(view, &node->total, view->sort).text);
    table_add(table, shows_self ? view_share(view, &node->self, view->sort).text : "");
    table_add(table, view_amount(view, &node->total, view->sort).text);
    table_add(table,
              view->sort == METRIC_WORDS ? "" : view_amount(view, &node->total, METRIC_WORDS).text);
    if (row->calls > 1)
        table_add_format(table, "%*s(%zu calls)", indent, "", row->calls);
    else
        table_add_format(table, "%*s%s%s", indent, "",
                         view->options->is_inverted && node->depth ? "< " : "",
                         profile->strings[profile->frames[node->frame].function]);
}

void view_stacks(const struct view *view)
{
    enum { MAX_INDENT = 400 };
    bool shows_all = view->top >= UINT32_MAX;
    bool is_inverted = view->options->is_inverted;
    struct tree_shape shape = {
        .joins_ladders = !shows_all, .is_inverted = is_inverted, .folds_libraries = !shows_all};
    struct call_node *nodes =
        call_tree_compute_shaped(view->analysis, view->sort, shows_all ? 0 : MIN_SHARE, shape);
    keep_largest(view, nodes);
    struct row *rows = lay_out(view, nodes, !shows_all);
    size_t max_depth = 0;
    arreach (row, rows)
        max_depth = MAX(max_depth, row->depth);
    size_t step = max_depth > MAX_WIDELY_INDENTED_DEPTH ? 1 : 2;

    const char *metric = view_metric_name(view, view->sort);
    view_heading(view, "%s by %s (estimated%s)", is_inverted ? "Callers" : "Call tree", metric,
                 shows_all ? "" : "; --top 0 shows every call");
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "total");
    table_add_column(&table, COLUMN_NUMBER, "self");
    table_add_column(&table, COLUMN_NUMBER, metric);
    table_add_column(&table, COLUMN_NUMBER, "words");
    table_add_column(&table, COLUMN_NAME, "function");
    arreach (row, rows)
        add_row(view, &table, row, (int)MIN(row->depth * step, MAX_INDENT));
    table_finish(&table, view->out, view->columns);
    if (!rows)
        view_print(view, "No %s here.", metric);
    arrfree(rows);
    arrfree(nodes);
}
