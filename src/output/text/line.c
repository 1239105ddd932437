/* Words by the line that allocates them, library or not. */
#include "output/text/views.h"

static struct figure exact_words(const struct view *view, const struct cost *cost,
                                 enum metric metric)
{
    double words = cost_value(cost, metric);
    if (words == 0)
        return (struct figure){""};
    return cost_variance(cost, metric) > 0 ? view_amount(view, cost, metric) : figure_count(words);
}

void view_lines(const struct view *view)
{
    const struct analysis *analysis = view->analysis;
    bool has_collected = analysis->summary.totals.minor_collections > 0;
    bool sorts_by_other = view->sort != METRIC_WORDS && view->sort != METRIC_GC_NS;
    struct groups groups;
    size_t shown = view_rank(&groups, view, GROUP_BY_LINE, false);

    if (analysis->summary.is_sampled)
        view_heading(view, "Lines by %s (estimated)", view_metric_name(view, view->sort));
    else
        view_heading(view, "Lines by %s (%s%s)", view_metric_name(view, view->sort),
                     analysis->is_stack_in_focus ? "words in full are exact" : "words are exact",
                     has_collected || analysis->is_stack_in_focus || sorts_by_other
                         ? "; the rest is estimated"
                         : "");
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, view_metric_name(view, view->sort));
    table_add_column(&table, COLUMN_NUMBER, "of all");
    table_add_column(&table, COLUMN_NUMBER, "words");
    table_add_column(&table, COLUMN_NUMBER, "+/-");
    table_add_column(&table, COLUMN_NUMBER, "of all");
    table_add_column(&table, COLUMN_NUMBER, "promoted");
    table_add_column(&table, COLUMN_NUMBER, "of GC");
    view_add_line_columns(&table);
    for (size_t i = 0; i < shown; i++) {
        const struct cost *cost = &groups.rows[i].self;
        table_add(&table, sorts_by_other ? view_amount(view, cost, view->sort).text : "");
        table_add(&table, sorts_by_other ? view_share(view, cost, view->sort).text : "");
        table_add(&table, exact_words(view, cost, METRIC_WORDS).text);
        table_add(&table,
                  analysis->summary.is_sampled ? view_error(view, cost, METRIC_WORDS).text : "");
        table_add(&table, sorts_by_other ? "" : view_share(view, cost, METRIC_WORDS).text);
        table_add(&table, has_collected ? label_promotion(cost).text : "");
        table_add(&table, view_share(view, cost, METRIC_GC_NS).text);
        view_add_line_cells(view, &table, &groups.rows[i]);
    }
    view_finish_ranking(view, &table, &groups, shown, false);
    groups_free(&groups);
}
