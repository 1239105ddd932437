/* What the collector keeps marking, and what that holds outside the heap, by allocating line. */
#include "output/text/views.h"

#include "analysis/live.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/findings/memory.h"

#include <math.h>

#define MIN_OFF_HEAP_SHARE 0.01

/* Unlike view_amount, it writes a 0. */
static struct figure estimate(const struct view *view, const struct cost *cost, enum metric metric)
{
    return cost->value[metric] > 0 ? view_amount(view, cost, metric) : (struct figure){"0"};
}

static void print_levels(const struct view *view)
{
    const struct cost *focused = &view->analysis->focused;
    struct groups groups;
    size_t shown = view_rank(&groups, view, GROUP_BY_CALLER, false);

    view_heading(view, "Live words (estimated): %s (%s) at the peak, %s (%s) at the end, +/- %s%s",
                 estimate(view, focused, METRIC_PEAK_LIVE_WORDS).text,
                 figure_bytes(focused->value[METRIC_PEAK_LIVE_WORDS] * WORD_BYTES).text,
                 estimate(view, focused, METRIC_LIVE_WORDS).text,
                 figure_bytes(focused->value[METRIC_LIVE_WORDS] * WORD_BYTES).text,
                 figure_rounded(fmax(cost_standard_error(focused, METRIC_PEAK_LIVE_WORDS),
                                     cost_standard_error(focused, METRIC_LIVE_WORDS)))
                     .text,
                 view->analysis->summary.totals.processes > 1 ? ", added up over processes" : "");
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "at peak");
    table_add_column(&table, COLUMN_NUMBER, "+/-");
    table_add_column(&table, COLUMN_NUMBER, "of all");
    table_add_column(&table, COLUMN_NUMBER, "at end");
    table_add_column(&table, COLUMN_NUMBER, "+/-");
    view_add_line_columns(&table);
    for (size_t i = 0; i < shown; i++) {
        const struct cost *cost = &groups.rows[i].self;
        table_add(&table, estimate(view, cost, METRIC_PEAK_LIVE_WORDS).text);
        table_add(&table, view_error(view, cost, METRIC_PEAK_LIVE_WORDS).text);
        table_add(
            &table,
            figure_percent(analysis_share(view->analysis, cost, METRIC_PEAK_LIVE_WORDS)).text);
        table_add(&table, estimate(view, cost, METRIC_LIVE_WORDS).text);
        table_add(&table, view_error(view, cost, METRIC_LIVE_WORDS).text);
        view_add_line_cells(view, &table, &groups.rows[i]);
    }
    view_finish_ranking(view, &table, &groups, shown, false);
    groups_free(&groups);
}

static void print_off_heap(const struct view *whole_view)
{
    const enum metric metric = METRIC_OFF_HEAP_LIVE_BYTES;
    struct view view = *whole_view;
    view.sort = metric;
    const double *focused = view.analysis->focused.value;
    if (focused[metric] <= MIN_OFF_HEAP_SHARE * focused[METRIC_LIVE_WORDS] * WORD_BYTES)
        return;
    struct groups groups;
    size_t shown = view_rank(&groups, &view, GROUP_BY_CALLER, false);
    while (!view.options->top && shown > 1 &&
           groups.rows[shown - 1].self.value[metric] < MIN_OFF_HEAP_SHARE * focused[metric])
        shown--;
    view_heading(&view, "Live outside the heap (estimated): %s at the end",
                 figure_bytes(focused[metric]).text);
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "at end");
    table_add_column(&table, COLUMN_NUMBER, "+/-");
    view_add_line_columns(&table);
    for (size_t i = 0; i < shown; i++) {
        table_add(&table, view_amount(&view, &groups.rows[i].self, metric).text);
        table_add(&table, view_error(&view, &groups.rows[i].self, metric).text);
        view_add_line_cells(&view, &table, &groups.rows[i]);
    }
    view_finish_ranking(&view, &table, &groups, shown, false);
    groups_free(&groups);
}

static struct figure grown_amount(const struct growth *growth, double words)
{
    return growth->is_off_heap ? figure_bytes(words * WORD_BYTES) : figure_rounded(words);
}

static void add_growths(const struct view *view, struct table *table, const struct growth *growths)
{
    const struct profile *profile = view->analysis->profile;
    for (size_t i = 0; i < MIN(arrlenu(growths), view->top); i++) {
        const struct growth *growth = &growths[i];
        const struct frame *frame = &profile->frames[growth->frame];
        table_add(table, grown_amount(growth, growth->from_words).text);
        table_add(table, grown_amount(growth, growth->to_words).text);
        table_add(table, grown_amount(growth, growth->error_words).text);
        table_add_format(table, "%.2f s", (double)growth->from_ns / NS_PER_S);
        table_add_format(table, view->analysis->summary.totals.processes > 1 ? "%lu" : "",
                         profile->processes[growth->process].pid);
        table_add(table, profile->strings[frame->function]);
        view_add_place(table, profile->strings[frame->file], frame->line);
        table_add(table, growth->is_off_heap ? "off-heap" : "");
    }
}

/* An all-clear comes with its evidence. Where memory grew, the findings have said so. */
static void print_no_growth(const struct view *view)
{
    struct unexplained_growth growth = find_unexplained_growth(view->analysis);
    struct finding *findings = findings_about_memory(view->analysis);
    bool has_grown = growth.exists || findings;
    arrfree(findings);
    if (!live_can_judge_growth(view->analysis))
        view_heading(view, "Too few major cycles finished to tell whether live words keep growing. "
                           "gcblame heap needs none.");
    else if (!has_grown && isnan(growth.to.resident_bytes))
        view_heading(view, "No line's live words keep growing. Resident memory was not recorded.");
    else if (!has_grown)
        view_heading(
            view,
            "No line's live words keep growing. Resident memory went from %s to %s in the last %s; "
            "gcblame heap can see a smaller leak than samples can.",
            figure_bytes(growth.from.resident_bytes).text,
            figure_bytes(growth.to.resident_bytes).text,
            figure_duration((double)growth.to.at_ns - (double)growth.from.at_ns).text);
}

static void print_growth(const struct view *view)
{
    struct growth *growths = live_growth(view->analysis),
                  *off_heap = live_off_heap_growth(view->analysis);
    if (!growths && !off_heap) {
        print_no_growth(view);
        return;
    }
    view_heading(view, "Still growing at the last major cycle: a leak, or data being built%s",
                 view->analysis->profile->session.is_attached ? " or replaced" : "");
    struct table table = {0};
    static const char *const numbers[] = {"from", "to", "+/-", "since", "pid"};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_add_column(&table, COLUMN_NUMBER, numbers[i]);
    table_add_column(&table, COLUMN_NAME, "function");
    table_add_column(&table, COLUMN_PATH, "line");
    table_add_column(&table, COLUMN_TEXT, "");
    add_growths(view, &table, off_heap);
    add_growths(view, &table, growths);
    table_finish(&table, view->out, view->columns);
    arrfree(growths);
    arrfree(off_heap);
}

void view_live(const struct view *view)
{
    print_levels(view);
    print_off_heap(view);
    print_growth(view);
}
