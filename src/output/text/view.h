/* What the views of a report share. */
#pragma once

#include "analysis/groups.h"
#include "output/labels.h"
#include "output/options.h"
#include "output/text/table.h"

struct view {
    FILE *out;
    size_t columns; /* 0 for no limit */
    const struct analysis *analysis;
    const struct report_options *options;
    enum metric sort; /* as asked for, or the view's own */
    size_t top;       /* likewise */
    bool *has_unsure; /* set when a figure gets a question mark; NULL for no marks */
};

#define view_print(view, ...) paragraph_print((view)->out, (view)->columns, __VA_ARGS__)

/* A blank line and a paragraph. */
#define view_heading(view, ...) (fputc('\n', (view)->out), view_print(view, __VA_ARGS__))

/* At most `top`, each with some of what they are sorted by. */
size_t view_rows_to_show(const struct view *view, const struct groups *groups, bool by_total);

/* The groups in the view's order. Returns how many to show. */
size_t view_rank(struct groups *out, const struct view *view, enum grouping grouping,
                 bool by_total);

/* Prints the table, and says how many rows with some of the sorted metric it leaves out. */
void view_finish_ranking(const struct view *view, struct table *table, const struct groups *groups,
                         size_t shown, bool by_total);

static inline const char *view_metric_name(const struct view *view, enum metric metric)
{
    return label_metric(view->analysis->profile, metric);
}

/* Says what the question marks mean, if a figure got one. */
void view_explain_unsure(const struct view *view);

/* As its unit is best read; empty if it is 0. */
struct figure view_amount(const struct view *view, const struct cost *cost, enum metric metric);

/* Its standard error, likewise; empty if it is exact. */
struct figure view_error(const struct view *view, const struct cost *cost, enum metric metric);

/* Of the metric's whole; empty if it was not measured. */
struct figure view_share(const struct view *view, const struct cost *cost, enum metric metric);

/* What would go of all GC time with these stacks, in whole points: it is a rough figure. */
struct figure view_saving(const struct view *view, const struct cost *cost);

/* "index.ml:42", or an empty cell. */
void view_add_place(struct table *table, const char *file, uint64_t line);

/* Three columns, and their cells: the function, the line and the remark. */
void view_add_line_columns(struct table *table);
void view_add_line_cells(const struct view *view, struct table *table, const struct group *row);
