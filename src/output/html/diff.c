#include "output/html/diff.h"

#include "base/containers.h"
#include "base/macros.h"
#include "output/diff_sheet.h"
#include "output/folding.h"
#include "output/html/page.h"
#include "output/json/values.h"
#include "page/metrics.h"

enum { MAX_CHANGED_LINES = 200 };

/* A tenth of a pixel, before any zoom. */
#define MIN_NODE_SHARE 0.0001

static json_t *side_of(struct diff_side side)
{
    json_t *object =
        json_pack("{ss so}", "file", side.name, "notes", json_notes(diff_side_notes(side)));
    html_describe(object, side.analysis);
    return object;
}

static json_t *totals_of(const struct diff_report *report)
{
    json_t *rows = json_array();
    struct diff_total *totals = diff_totals(report);
    arreach (total, totals)
        json_array_append_new(rows,
                              json_pack("{ss ss ss ss ss}", "name", total->name, "before",
                                        total->before.text, "after", total->after.text, "change",
                                        total->change.text, "verdict", total->verdict.text));
    arrfree(totals);
    return rows;
}

static json_t *line_of(const struct diff_report *report, const struct diff_sheet *sheet,
                       const struct diff_row *row)
{
    const struct group *place = diff_place(row);
    struct diff_cells cells = diff_cells_of(report, sheet, row);
    json_t *line = json_pack(
        "{ss ss sI ss s{so so so} s{ss ss ss ss}}", "name", place->name, "file",
        place->file ? place->file : "", "line", (json_int_t)place->line, "remark", cells.remark,
        "values", "before", json_whole(row->change.before), "after", json_whole(row->change.after),
        "error", json_whole(row->change.error), "cells", "change", cells.change.text, "error",
        cells.error.text, "before", cells.before.text, "after", cells.after.text);
    free(cells.remark);
    return line;
}

static json_t *sheet_of(const struct diff_report *report)
{
    struct diff_sheet sheet;
    diff_sheet_make(&sheet, report);
    json_t *lines = json_array();
    for (size_t i = 0; i < MIN(sheet.diff.real_count, MAX_CHANGED_LINES); i++)
        json_array_append_new(lines, line_of(report, &sheet, &sheet.diff.rows[i]));
    if (sheet.diff.real_count > MAX_CHANGED_LINES)
        arrput(sheet.notes, memory_format("These are the largest of %s.",
                                          figure_plural(sheet.diff.real_count, "change").text));
    char *folding = sheet.grouping == GROUP_BY_CALLER ? folding_note(report->after.analysis) : NULL;
    if (folding)
        arrput(sheet.notes, folding);
    json_t *object = json_pack("{ss so so}", "heading", sheet.heading, "lines", lines, "notes",
                               json_notes(sheet.notes));
    sheet.notes = NULL;
    diff_sheet_free(&sheet);
    return object;
}

/* Stacks are sampled, but a function's own words are counted: so these tell more than the tree. */
static void add_exact_changes(struct html_page *page, json_t *comparison,
                              const struct diff_report *report)
{
    json_t *table = html_table(comparison, "exact", "name before after");
    struct diff diff;
    diff_compute(&diff, report->before.analysis, report->after.analysis, GROUP_BY_FUNCTION,
                 report->metric);
    arreach (row, diff.rows)
        if (row->change.is_real && row->change.error == 0)
            html_add_row(table, html_string(page, diff_place(row)->name), row->change.before,
                         row->change.after);
    diff_free(&diff);
}

static json_t *comparison_of(struct html_page *page, const struct diff_report *report)
{
    json_t *comparison = json_object();
    json_t *table = html_table(comparison, "nodes", "depth name before after error isReal");
    struct diff_node *nodes = diff_tree_compute(report->before.analysis, report->after.analysis,
                                                report->metric, MIN_NODE_SHARE);
    arreach (node, nodes)
        html_add_row(table, (double)node->depth, html_string(page, node->name), node->total.before,
                     node->total.after, node->total.error, node->total.is_real);
    diff_tree_free(nodes);
    add_exact_changes(page, comparison, report);

    struct diff_report by_line = *report;
    by_line.has_grouping = true;
    by_line.grouping = GROUP_BY_LINE;
    json_object_set_new(
        comparison, "sheets",
        json_pack("{so so}", "callers", sheet_of(report), "lines", sheet_of(&by_line)));
    return comparison;
}

void html_write_diff(FILE *out, const struct diff_report *report)
{
    struct html_page page;
    html_page_init(&page, "diff");
    json_t *sides[] = {side_of(report->before), side_of(report->after)};
    bool has_one_event =
        json_equal(json_object_get(sides[0], "cpuEvent"), json_object_get(sides[1], "cpuEvent"));
    json_t *metrics = json_object();
    for (const struct page_metric *shown = page_metrics; shown->name; shown++) {
        struct diff_report one = {report->before, report->after, .metric = shown->metric};
        if (diff_report_has_places(&one) && (shown->metric != METRIC_CPU || has_one_event))
            json_object_set_new(metrics, shown->name, comparison_of(&page, &one));
    }
    char *selection = diff_selection_note(report);
    json_object_update_new(page.data, json_pack("{so so ss? so so}", "before", sides[0], "after",
                                                sides[1], "selection", selection, "totals",
                                                totals_of(report), "metrics", metrics));
    free(selection);
    html_page_finish(&page, out);
}
