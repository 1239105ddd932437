#include "output/view.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"

#include <string.h>

#define MOSTLY_DIRECT_SHARE 0.9
#define PARTLY_DIRECT_SHARE 0.1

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

const char *view_metric_name(const struct view *view, enum metric metric)
{
    static const char *const names[METRIC_COUNT] = {
        [METRIC_MINOR_WORDS] = "minor words",
        [METRIC_DIRECT_WORDS] = "direct words",
        [METRIC_OFF_HEAP_BYTES] = "off-heap bytes",
        [METRIC_PROMOTED_WORDS] = "promoted words",
        [METRIC_BOXED_FLOAT_WORDS] = "boxed floats",
        [METRIC_BOXED_INT_WORDS] = "boxed integers",
        [METRIC_LIVE_WORDS] = "live words",
        [METRIC_PEAK_LIVE_WORDS] = "peak live words",
        [METRIC_GC_NS] = "GC time",
        [METRIC_CPU] = "CPU time",
        [METRIC_OWN_CPU] = "own CPU time",
        [METRIC_SAMPLES] = "samples",
        [METRIC_EXPLICIT_GC_NS] = "explicit GC time",
        [METRIC_TRIGGERED_GC_NS] = "collections",
        [METRIC_MINOR_COLLECTIONS] = "minor collections",
        [METRIC_MAJOR_SLICES] = "major slices",
        [METRIC_WORDS] = "words",
        [METRIC_BOXED_WORDS] = "boxed numbers",
        [METRIC_TRUE_COST_NS] = "true cost",
    };
    const struct profile *profile = view->analysis->profile;
    if (metric == METRIC_CPU && profile->session.cpu_event)
        return profile->strings[profile->session.cpu_event];
    return names[metric];
}

struct figure view_amount(const struct view *view, const struct cost *cost, enum metric metric)
{
    double value = cost_value(cost, metric);
    if (!(value >= 0.5))
        return (struct figure){""};
    switch (metric) {
    case METRIC_OFF_HEAP_BYTES:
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

struct figure view_share(const struct view *view, const struct cost *cost, enum metric metric)
{
    double share = analysis_share(view->analysis, cost, metric);
    return share >= 0 ? figure_percent(share) : (struct figure){""};
}

static double direct_share(const struct cost *cost)
{
    return share_of(cost->value[METRIC_DIRECT_WORDS], cost_value(cost, METRIC_WORDS));
}

struct figure view_promotion(const struct cost *cost)
{
    const double *value = cost->value;
    if (direct_share(cost) > MOSTLY_DIRECT_SHARE)
        return (struct figure){"direct"};
    if (value[METRIC_MINOR_WORDS] == 0)
        return (struct figure){""};
    if (value[METRIC_SAMPLES] == 0)
        return (struct figure){"?"};
    return figure_percent(share_of(value[METRIC_PROMOTED_WORDS], cost_value(cost, METRIC_WORDS)));
}

void view_add_place(struct table *table, const char *file, uint64_t line)
{
    if (file && *file)
        table_add_format(table, "%s:%lu", file, line);
    else
        table_add(table, "");
}

static const char *nature_of(const struct view *view, const struct group *row)
{
    const double *value = row->self.value;
    double half_words = cost_value(&row->self, METRIC_WORDS) / 2;
    if (value[METRIC_EXPLICIT_GC_NS] > value[METRIC_GC_NS] / 2)
        return "explicit collection";
    if (value[METRIC_OFF_HEAP_BYTES] > 2 * half_words * WORD_BYTES &&
        view->sort != METRIC_BOXED_WORDS)
        return "off-heap memory";
    if (row->kind == FRAME_PARTIAL_APPLICATION)
        return strstr(row->name, "partial") ? "" : "partial application";
    if (value[METRIC_BOXED_FLOAT_WORDS] > half_words)
        return "boxed floats";
    return value[METRIC_BOXED_INT_WORDS] > half_words ? "boxed integers" : "";
}

/* The length of "List.rev_map" in "List.rev_map.rmap_f": the name that the user wrote. */
static int outer_function_length(const char *function)
{
    const char *name = function + name_module_length(function);
    if (*name != '.' || name[1] == '(')
        return (int)strlen(function);
    return (int)(name + 1 + strcspn(name + 1, ".") - function);
}

char *view_remark(const struct view *view, const struct group *row)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (row->via) {
        const char *via = name_without_stdlib(row->via);
        fprintf(out, "via %.*s", outer_function_length(via), via);
    }
    const char *nature = nature_of(view, row);
    double direct = direct_share(&row->self);
    if (*nature)
        fprintf(out, "%s%s", row->via ? ", " : "", nature);
    else if (direct >= PARTLY_DIRECT_SHARE && direct <= MOSTLY_DIRECT_SHARE)
        fprintf(out, "%s%s direct", row->via ? ", " : "", figure_percent(direct).text);
    fclose(out);
    return text;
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
    char *remark = view_remark(view, row);
    table_add(table, remark);
    free(remark);
}
