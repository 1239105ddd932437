/* Numbers that were put in blocks of their own. */
#include "output/text/views.h"

void view_boxed(const struct view *view)
{
    const struct cost *focused = &view->analysis->focused;
    double boxed_words = cost_value(focused, METRIC_BOXED_WORDS);
    if (boxed_words == 0) {
        view_heading(view, "No sampled block was a boxed float, int32, int64 or nativeint.");
        return;
    }
    struct groups groups;
    size_t shown = view_rank(&groups, view, GROUP_BY_CALLER, false);

    view_heading(
        view, "Boxed numbers (estimated): %s words, %s of all", figure_rounded(boxed_words).text,
        figure_percent(share_of(boxed_words, analysis_whole(view->analysis, METRIC_WORDS))).text);
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "floats");
    table_add_column(&table, COLUMN_NUMBER, "integers");
    table_add_column(&table, COLUMN_NUMBER, "promoted");
    table_add_column(&table, COLUMN_NUMBER, "of GC");
    view_add_line_columns(&table);
    for (size_t i = 0; i < shown; i++) {
        const struct cost *cost = &groups.rows[i].self;
        table_add(&table, view_amount(view, cost, METRIC_BOXED_FLOAT_WORDS).text);
        table_add(&table, view_amount(view, cost, METRIC_BOXED_INT_WORDS).text);
        table_add(&table, label_promotion(cost).text);
        table_add(&table, view_share(view, cost, METRIC_GC_NS).text);
        view_add_line_cells(view, &table, &groups.rows[i]);
    }
    view_finish_ranking(view, &table, &groups, shown, false);
    groups_free(&groups);

    fputc('\n', view->out);
    if (focused->value[METRIC_BOXED_FLOAT_WORDS] > 0)
        view_print(view, "Hint: a float is boxed when it is passed to or returned from a function "
                         "that is not inlined, or stored beside values that are not floats. Use "
                         "[@inline], a local ref in a loop, a float array or an all-float record.");
    if (focused->value[METRIC_BOXED_INT_WORDS] > 0)
        view_print(view, "Hint: an int32, int64 or nativeint is boxed when it leaves a function or "
                         "is stored. Use int if 63 bits are enough, [@inline], or Bytes or a "
                         "Bigarray for storage.");
}
