/* Rows in the form of compiler messages, whose columns count from 1. */
#include "output/text/views.h"

#include "base/containers.h"

static void print_message(const struct view *view, const struct group *row)
{
    const struct cost *cost = &row->self;
    fprintf(view->out, "%s:%lu:%lu: %s of %s", row->file, row->line, row->column + 1,
            view_share(view, cost, view->sort).text, view_metric_name(view, view->sort));
    if (view->sort != METRIC_GC_NS && cost->value[METRIC_GC_NS] > 0)
        fprintf(view->out, ", %s of GC time", view_share(view, cost, METRIC_GC_NS).text);
    if (cost_value(cost, METRIC_WORDS) > 0)
        fprintf(view->out, ", %s words", view_amount(view, cost, METRIC_WORDS).text);
    if (cost->value[METRIC_PROMOTED_WORDS] > 0 && cost->value[METRIC_SAMPLES] > 0)
        fprintf(view->out, ", %s promoted", view_amount(view, cost, METRIC_PROMOTED_WORDS).text);
    char *remark = label_remark(row, view->sort);
    fprintf(view->out, ", in %s%s%s\n", row->name, *remark ? ", " : "", remark);
    free(remark);
}

void view_for_editor(const struct view *view, enum grouping grouping)
{
    struct groups groups;
    view_rank(&groups, view, grouping, false);
    size_t shown = 0;
    arreach (row, groups.rows)
        if (row->file && cost_value(&row->self, view->sort) > 0 && shown++ < view->top)
            print_message(view, row);
    groups_free(&groups);
}
