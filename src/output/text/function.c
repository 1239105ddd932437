/* Functions and modules, on their own and with their callees. */
#include "output/text/views.h"

static void print_groups(const struct view *view, enum grouping grouping, const char *title,
                         const char *heading)
{
    bool sorts_by_other = view->sort != METRIC_WORDS && view->sort != METRIC_GC_NS;
    bool is_sampled = view->analysis->summary.is_sampled;
    struct groups groups;
    size_t shown = view_rank(&groups, view, grouping, false);

    view_heading(view, "%s by own %s (estimated%s; totals add callees)", title,
                 view_metric_name(view, view->sort),
                 view->analysis->is_stack_in_focus || is_sampled ? "" : " but for own words");
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, view_metric_name(view, view->sort));
    table_add_column(&table, COLUMN_NUMBER, "total");
    table_add_column(&table, COLUMN_NUMBER, "of GC");
    table_add_column(&table, COLUMN_NUMBER, "total");
    table_add_column(&table, COLUMN_NUMBER, "would save");
    table_add_column(&table, COLUMN_NUMBER, "words");
    table_add_column(&table, COLUMN_NUMBER, "+/-");
    table_add_column(&table, COLUMN_NUMBER, "total");
    table_add_column(&table, COLUMN_NUMBER, "promoted");
    table_add_column(&table, COLUMN_NAME, heading);
    table_add_column(&table, COLUMN_PATH, "file");
    for (size_t i = 0; i < shown; i++) {
        const struct group *row = &groups.rows[i];
        table_add(&table, sorts_by_other ? view_amount(view, &row->self, view->sort).text : "");
        table_add(&table, sorts_by_other ? view_amount(view, &row->total, view->sort).text : "");
        table_add(&table, view_share(view, &row->self, METRIC_GC_NS).text);
        table_add(&table, view_share(view, &row->total, METRIC_GC_NS).text);
        table_add(&table, sorts_by_other ? "" : view_saving(view, &row->total).text);
        table_add(&table, view_amount(view, &row->self, METRIC_WORDS).text);
        table_add(&table, is_sampled ? view_error(view, &row->self, METRIC_WORDS).text : "");
        table_add(&table, view_amount(view, &row->total, METRIC_WORDS).text);
        table_add(&table, label_promotion(&row->self).text);
        table_add(&table, row->name);
        table_add(&table, row->file ? row->file : "");
    }
    view_finish_ranking(view, &table, &groups, shown, false);
    groups_free(&groups);
}

void view_functions(const struct view *view)
{
    print_groups(view, GROUP_BY_FUNCTION, "Functions", "function");
}

void view_modules(const struct view *view)
{
    print_groups(view, GROUP_BY_MODULE, "Modules", "module");
}
