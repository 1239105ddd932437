/* What CPU samples add: where the time goes, and what a function costs with the GC it causes. */
#include "output/text/views.h"

#include "base/containers.h"

/* The collector's time is spread over its C functions, so no row of the table shows it whole. */
static void print_gc_share(const struct view *view, const struct groups *functions)
{
    struct cost in_gc = {0};
    arreach (row, functions->rows)
        if (row->kind == FRAME_GC)
            cost_add(&in_gc, &row->total);
    if (in_gc.value[METRIC_CPU] > 0)
        view_heading(view, "%s of the samples are inside the GC; --by cost shows who causes them",
                     view_share(view, &in_gc, METRIC_CPU).text);
}

void view_cpu(const struct view *view)
{
    struct groups groups;
    size_t shown = view_rank(&groups, view, GROUP_BY_FUNCTION, false);

    const char *metric = view_metric_name(view, METRIC_CPU);
    view_heading(view, "Functions by %s (estimated from %s; totals include callees)", metric,
                 figure_plural(view->analysis->summary.totals.cpu_samples, "sample").text);
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "self");
    table_add_column(&table, COLUMN_NUMBER, "total");
    table_add_column(&table, COLUMN_NUMBER, metric);
    table_add_column(&table, COLUMN_NAME, "function");
    table_add_column(&table, COLUMN_PATH, "file");
    for (size_t i = 0; i < shown; i++) {
        const struct group *row = &groups.rows[i];
        table_add(&table, view_share(view, &row->self, METRIC_CPU).text);
        table_add(&table, view_share(view, &row->total, METRIC_CPU).text);
        table_add(&table, view_amount(view, &row->self, METRIC_CPU).text);
        table_add(&table, row->name);
        table_add(&table, row->file ? row->file : "");
    }
    view_finish_ranking(view, &table, &groups, shown, false);
    print_gc_share(view, &groups);
    groups_free(&groups);
}

void view_true_cost(const struct view *view)
{
    struct groups groups;
    size_t shown = view_rank(&groups, view, GROUP_BY_CALLING_FUNCTION, false);

    view_heading(view,
                 "True cost (estimated): a function's CPU time, with the library code that it "
                 "calls, plus the GC time that it causes");
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "of all");
    table_add_column(&table, COLUMN_NUMBER, "cost");
    table_add_column(&table, COLUMN_NUMBER, "own CPU");
    table_add_column(&table, COLUMN_NUMBER, "GC");
    table_add_column(&table, COLUMN_NUMBER, "with callees");
    table_add_column(&table, COLUMN_NAME, "function");
    table_add_column(&table, COLUMN_PATH, "file");
    for (size_t i = 0; i < shown; i++) {
        const struct group *row = &groups.rows[i];
        table_add(&table, view_share(view, &row->self, METRIC_TRUE_COST_NS).text);
        table_add(&table, view_amount(view, &row->self, METRIC_TRUE_COST_NS).text);
        table_add(&table, view_amount(view, &row->self, METRIC_OWN_CPU).text);
        table_add(&table, view_amount(view, &row->self, METRIC_GC_NS).text);
        table_add(&table, view_share(view, &row->total, METRIC_TRUE_COST_NS).text);
        table_add(&table, row->name);
        table_add(&table, row->file ? row->file : "");
    }
    view_finish_ranking(view, &table, &groups, shown, false);
    groups_free(&groups);
}
