#include "output/text/view.h"

#include "base/containers.h"
#include "base/macros.h"
#include "output/notes.h"

#include <string.h>

static size_t count_nonzero(const struct view *view, const struct groups *groups, bool by_total)
{
    size_t count = 0;
    arreach (row, groups->rows)
        count += cost_value(by_total ? &row->total : &row->self, view->sort) > 0;
    return count;
}

size_t view_rows_to_show(const struct view *view, const struct groups *groups, bool by_total)
{
    size_t count = count_nonzero(view, groups, by_total);
    return MIN(count, view->top);
}

size_t view_rank(struct groups *out, const struct view *view, enum grouping grouping, bool by_total)
{
    groups_compute(out, view->analysis, grouping);
    groups_sort(out, view->sort, by_total);
    return view_rows_to_show(view, out, by_total);
}

void view_finish_ranking(const struct view *view, struct table *table, const struct groups *groups,
                         size_t shown, bool by_total)
{
    table_finish(table, view->out, view->columns);
    size_t count = count_nonzero(view, groups, by_total);
    if (count == 0)
        view_print(view, "No %s here.", view_metric_name(view, view->sort));
    else if (count > shown)
        view_print(view, "and %s more; --top 0 shows all",
                   figure_count((double)(count - shown)).text);
}

static struct figure in_unit(const struct view *view, double value, enum metric metric)
{
    if (!(value >= 0.5))
        return (struct figure){""};
    switch (metric) {
    case METRIC_OFF_HEAP_BYTES:
    case METRIC_OFF_HEAP_LIVE_BYTES:
        return figure_bytes(value);
    case METRIC_MINOR_COLLECTIONS:
    case METRIC_MAJOR_SLICES:
        return figure_count(value);
    case METRIC_CPU:
    case METRIC_OWN_CPU:
        return view->analysis->profile->session.cpu_event ? figure_rounded(value)
                                                          : figure_duration(value);
    case METRIC_GC_NS:
    case METRIC_EXPLICIT_GC_NS:
    case METRIC_TRIGGERED_GC_NS:
    case METRIC_TRUE_COST_NS:
        return figure_duration(value);
    default:
        return figure_rounded(value);
    }
}

static struct figure marked(const struct view *view, struct figure figure, const struct cost *cost,
                            enum metric metric)
{
    if (!view->has_unsure || !*figure.text || !analysis_is_unsure(view->analysis, cost, metric))
        return figure;
    *view->has_unsure = true;
    strncat(figure.text, "?", 2);
    return figure;
}

void view_explain_unsure(const struct view *view)
{
    if (!view->has_unsure || !*view->has_unsure)
        return;
    char *advice = notes_more_samples(view->analysis);
    view_print(view, "A figure with ? rests on too few samples. %s", advice);
    free(advice);
}

struct figure view_amount(const struct view *view, const struct cost *cost, enum metric metric)
{
    return marked(view, in_unit(view, cost_value(cost, metric), metric), cost, metric);
}

struct figure view_error(const struct view *view, const struct cost *cost, enum metric metric)
{
    return in_unit(view, cost_standard_error(cost, metric), metric);
}

struct figure view_share(const struct view *view, const struct cost *cost, enum metric metric)
{
    double share = analysis_share(view->analysis, cost, metric);
    return share >= 0 ? marked(view, figure_percent(share), cost, metric) : (struct figure){""};
}

struct figure view_saving(const struct view *view, const struct cost *cost)
{
    struct figure saving = label_saving(view->analysis, cost);
    return *saving.text ? marked(view, saving, cost, METRIC_GC_NS) : saving;
}

void view_add_place(struct table *table, const char *file, uint64_t line)
{
    if (file && *file)
        table_add_format(table, "%s:%lu", file, line);
    else
        table_add(table, "");
}

void view_add_line_columns(struct table *table)
{
    table_add_column(table, COLUMN_NAME, "function");
    table_add_column(table, COLUMN_PATH, "line");
    table_add_column(table, COLUMN_REMARK, "");
}

void view_add_line_cells(const struct view *view, struct table *table, const struct group *row)
{
    table_add(table, row->name);
    view_add_place(table, row->file, row->line);
    char *remark = label_remark(row, view->sort);
    table_add(table, remark);
    free(remark);
}
