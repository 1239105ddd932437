/* The default screen: GC time by the user's own lines. */
#include "output/text/views.h"

#include "base/containers.h"

/* A smaller share is not worth a row, and a smaller error not worth a column. */
#define MIN_SHOWN_SHARE 0.005
#define MIN_SHOWN_ERROR 0.025

static bool has_own_column(enum metric metric)
{
    return metric == METRIC_GC_NS || metric == METRIC_WORDS;
}

static void add_row(const struct view *view, struct table *table, const struct group *row,
                    bool shows_error)
{
    double error = analysis_share_error(view->analysis, &row->self, METRIC_GC_NS);
    table_add(table, view_share(view, &row->self, METRIC_GC_NS).text);
    table_add(table, shows_error ? figure_percent(error).text : "");
    table_add(table, view_saving(view, &row->self).text);
    table_add(table, view_amount(view, &row->self, METRIC_WORDS).text);
    table_add(table, label_promotion(&row->self).text);
    table_add(table,
              has_own_column(view->sort) ? "" : view_amount(view, &row->self, view->sort).text);
    view_add_line_cells(view, table, row);
}

static void add_remainder(const struct view *view, struct table *table, const struct cost *cost,
                          const char *label)
{
    const struct figure share = view_share(view, cost, METRIC_GC_NS);
    const struct figure words = view_amount(view, cost, METRIC_WORDS);
    const char *cells[] = {share.text, "", "", words.text, "", "", label, "", ""};
    for (size_t i = 0; i < arrlenu(table->kinds); i++)
        table_add(table, cells[i]);
}

/* The line that allocates most is the usual suspect, so it is shown even when it is innocent. */
static size_t choose_rows(const struct view *view, struct group *rows, size_t shown)
{
    if (view->options->top)
        return shown;
    double min_value = MIN_SHOWN_SHARE * cost_value(&view->analysis->focused, view->sort);
    while (shown > 1 && cost_value(&rows[shown - 1].self, view->sort) < min_value)
        shown--;
    struct group *largest = rows;
    arreach (row, rows)
        if (cost_value(&row->self, METRIC_WORDS) > cost_value(&largest->self, METRIC_WORDS))
            largest = row;
    if (view->sort != METRIC_GC_NS || !largest || largest < rows + shown)
        return shown;
    struct group displaced = rows[shown];
    rows[shown] = *largest;
    *largest = displaced;
    return shown + 1;
}

static void add_remainders(const struct view *view, struct table *table, const struct group *rows,
                           size_t shown)
{
    const struct analysis *analysis = view->analysis;
    struct cost others = {0};
    for (size_t i = shown; i < arrlenu(rows); i++)
        cost_add(&others, &rows[i].self);
    if (arrlenu(rows) > shown) {
        char *label =
            memory_format("(%s)", figure_plural(arrlenu(rows) - shown, "other line").text);
        add_remainder(view, table, &others, label);
        free(label);
    }
    struct cost unblamed = {.value[METRIC_GC_NS] = analysis->unblamed_gc_ns};
    if (!analysis->is_stack_in_focus && analysis_share(analysis, &unblamed, METRIC_GC_NS) >= 0.0005)
        add_remainder(view, table, &unblamed, "(unblamed)");
}

void view_callers(const struct view *view)
{
    const struct analysis *analysis = view->analysis;
    struct groups groups;
    size_t shown = view_rank(&groups, view, GROUP_BY_CALLER, false);
    shown = choose_rows(view, groups.rows, shown);
    bool shows_error = false;
    for (size_t i = 0; i < shown; i++)
        shows_error |=
            analysis_share_error(analysis, &groups.rows[i].self, METRIC_GC_NS) >= MIN_SHOWN_ERROR;

    view_heading(view, "Who causes it (estimated from %s%s)",
                 figure_plural((uint64_t)analysis->focused.value[METRIC_SAMPLES], "sample").text,
                 analysis->summary.is_sampled ? "" : "; exact words: report --by line");
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "of GC time");
    table_add_column(&table, COLUMN_NUMBER, "+/-");
    table_add_column(&table, COLUMN_NUMBER, "would save");
    table_add_column(&table, COLUMN_NUMBER, "words");
    table_add_column(&table, COLUMN_NUMBER, "promoted");
    table_add_column(&table, COLUMN_NUMBER, view_metric_name(view, view->sort));
    view_add_line_columns(&table);
    for (size_t i = 0; i < shown; i++)
        add_row(view, &table, &groups.rows[i], shows_error);
    add_remainders(view, &table, groups.rows, shown);
    table_finish(&table, view->out, view->columns);
    groups_free(&groups);
}
