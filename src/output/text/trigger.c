/* Why the collector ran, and under which functions. */
#include "output/text/views.h"

#include "analysis/triggers.h"
#include "base/containers.h"

enum { MAX_NAMED_REASONS = 3 };

#define NEARLY_ALL_SHARE 0.98

static void add_count_columns(struct table *table)
{
    table_add_column(table, COLUMN_NUMBER, "minor GCs");
    table_add_column(table, COLUMN_NUMBER, "slices");
    table_add_column(table, COLUMN_NUMBER, "GC time");
    table_add_column(table, COLUMN_NUMBER, "of all");
}

static void add_count_cells(const struct view *view, struct table *table, const struct cost *cost)
{
    double ns = cost->value[METRIC_TRIGGERED_GC_NS];
    table_add(table, figure_count(cost->value[METRIC_MINOR_COLLECTIONS]).text);
    table_add(table, figure_count(cost->value[METRIC_MAJOR_SLICES]).text);
    table_add(table, figure_duration(ns).text);
    table_add(table,
              figure_percent(share_of(ns, (double)view->analysis->summary.totals.gc_cpu_ns)).text);
}

static void print_reasons(const struct view *view)
{
    view_heading(view, "Why the GC ran");
    struct table table = {0};
    add_count_columns(&table);
    table_add_column(&table, COLUMN_LABEL, "reason");
    bool has_run = false;
    for (int reason = 0; reason < REASON_COUNT; reason++) {
        struct cost total = triggers_total(view->analysis, reason);
        if (total.value[METRIC_TRIGGERED_GC_NS] + total.value[METRIC_MINOR_COLLECTIONS] == 0)
            continue;
        has_run = true;
        add_count_cells(view, &table, &total);
        table_add(&table, gc_reason_name(reason));
    }
    table_finish(&table, view->out, view->columns);
    if (!has_run)
        view_print(view, "It did not run here.");
}

/* "heap full 80%, explicit call 20%": shares of the function's GC time, the largest first. */
static void add_reasons_cell(struct table *table, const struct group *row,
                             const struct trigger_reasons *reasons)
{
    double ns[REASON_COUNT];
    for (int reason = 0; reason < REASON_COUNT; reason++)
        ns[reason] = triggers_under(reasons, row->name, reason).value[METRIC_TRIGGERED_GC_NS];
    char text[MAX_NAMED_REASONS * 96] = "";
    size_t length = 0;
    for (int named = 0; named < MAX_NAMED_REASONS; named++) {
        int largest = 0;
        for (int reason = 0; reason < REASON_COUNT; reason++)
            largest = ns[reason] > ns[largest] ? reason : largest;
        double share = share_of(ns[largest], row->total.value[METRIC_TRIGGERED_GC_NS]);
        if (!(share >= 0.01))
            break;
        length +=
            (size_t)snprintf(text + length, sizeof text - length, "%s%s%s%s", named ? ", " : "",
                             gc_reason_name(largest), share > 0.99 ? "" : " ",
                             share > 0.99 ? "" : figure_percent(share).text);
        ns[largest] = 0;
    }
    table_add(table, text);
}

/* Neither the library nor a function that ran throughout says where to look. */
static void drop_uninformative(const struct view *view, struct groups *groups)
{
    double nearly_all = NEARLY_ALL_SHARE * cost_value(&view->analysis->focused, view->sort);
    size_t kept = 0;
    bool has_inner = false;
    arreach (row, groups->rows) {
        double value = cost_value(&row->total, view->sort);
        has_inner |= !row->is_library && value > 0 && value < nearly_all;
    }
    if (!has_inner || view->analysis->is_stack_in_focus || view->top >= UINT32_MAX)
        return;
    arreach (row, groups->rows)
        if (!row->is_library && cost_value(&row->total, view->sort) < nearly_all)
            groups->rows[kept++] = *row;
    arrsetlen(groups->rows, kept);
}

static void print_functions(const struct view *view)
{
    struct groups groups;
    view_rank(&groups, view, GROUP_BY_FUNCTION, true);
    drop_uninformative(view, &groups);
    size_t shown = view_rows_to_show(view, &groups, true);
    struct trigger_reasons reasons;
    triggers_by_function(&reasons, view->analysis);

    view_heading(view,
                 "What was running, callees included (not what is to blame: see --by caller)");
    struct table table = {0};
    add_count_columns(&table);
    table_add_column(&table, COLUMN_NAME, "function");
    table_add_column(&table, COLUMN_REMARK, "");
    for (size_t i = 0; i < shown; i++) {
        add_count_cells(view, &table, &groups.rows[i].total);
        table_add(&table, groups.rows[i].name);
        add_reasons_cell(&table, &groups.rows[i], &reasons);
    }
    view_finish_ranking(view, &table, &groups, shown, true);
    triggers_free(&reasons);
    groups_free(&groups);
}

void view_triggers(const struct view *view)
{
    print_reasons(view);
    if (view->analysis->summary.has_lines)
        print_functions(view);
    view_parameters(view);
}
