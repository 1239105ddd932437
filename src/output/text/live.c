/* What the collector keeps marking, by the line that allocated it. */
#include "output/text/views.h"

#include "analysis/live.h"
#include "base/containers.h"
#include "base/macros.h"

static void print_levels(const struct view *view)
{
    const double *focused = view->analysis->focused.value;
    struct groups groups;
    size_t shown = view_rank(&groups, view, GROUP_BY_CALLER, false);

    view_heading(view, "Live words (estimated): %s (%s) at the peak, %s (%s) at the end%s",
                 figure_rounded(focused[METRIC_PEAK_LIVE_WORDS]).text,
                 figure_bytes(focused[METRIC_PEAK_LIVE_WORDS] * WORD_BYTES).text,
                 figure_rounded(focused[METRIC_LIVE_WORDS]).text,
                 figure_bytes(focused[METRIC_LIVE_WORDS] * WORD_BYTES).text,
                 view->analysis->summary.totals.processes > 1 ? ", added up over processes" : "");
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "at peak");
    table_add_column(&table, COLUMN_NUMBER, "of all");
    table_add_column(&table, COLUMN_NUMBER, "at end");
    view_add_line_columns(&table);
    for (size_t i = 0; i < shown; i++) {
        const struct cost *cost = &groups.rows[i].self;
        table_add(&table, figure_rounded(cost->value[METRIC_PEAK_LIVE_WORDS]).text);
        table_add(&table, view_share(view, cost, METRIC_PEAK_LIVE_WORDS).text);
        table_add(&table, figure_rounded(cost->value[METRIC_LIVE_WORDS]).text);
        view_add_line_cells(view, &table, &groups.rows[i]);
    }
    view_finish_ranking(view, &table, &groups, shown, false);
    groups_free(&groups);
}

static void print_growth(const struct view *view)
{
    const struct profile *profile = view->analysis->profile;
    struct growth *growths = live_growth(view->analysis);
    if (!growths) {
        view_heading(
            view, live_can_judge_growth(view->analysis)
                      ? "No line's live words keep growing."
                      : "Too few major cycles finished to tell whether live words keep growing.");
        return;
    }
    view_heading(view, "Still growing at the last major cycle: a leak, or data being built");
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "from");
    table_add_column(&table, COLUMN_NUMBER, "to");
    table_add_column(&table, COLUMN_NUMBER, "since");
    table_add_column(&table, COLUMN_NUMBER, "pid");
    table_add_column(&table, COLUMN_NAME, "function");
    table_add_column(&table, COLUMN_PATH, "line");
    for (size_t i = 0; i < MIN(arrlenu(growths), view->top); i++) {
        const struct frame *frame = &profile->frames[growths[i].frame];
        table_add(&table, figure_rounded(growths[i].from_words).text);
        table_add(&table, figure_rounded(growths[i].to_words).text);
        table_add_format(&table, "%.2f s", (double)growths[i].from_ns / NS_PER_S);
        table_add_format(&table, view->analysis->summary.totals.processes > 1 ? "%lu" : "",
                         profile->processes[growths[i].process].pid);
        table_add(&table, profile->strings[frame->function]);
        view_add_place(&table, profile->strings[frame->file], frame->line);
    }
    table_finish(&table, view->out, view->columns);
    arrfree(growths);
}

void view_live(const struct view *view)
{
    print_levels(view);
    print_growth(view);
}
