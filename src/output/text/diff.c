#include "output/text/diff.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "output/notes.h"
#include "output/text/views.h"
#include "output/wall_clock.h"

#include <math.h>

typedef struct figure (*figure_format)(double value);

static void add_signed(struct table *table, struct figure size, double change)
{
    table_add_format(table, "%s%s", change < 0 ? "-" : "+", size.text);
}

static void add_total(struct table *table, const char *name, figure_format format, double before,
                      double after)
{
    double change = after - before;
    bool is_timed = format == figure_duration;
    bool is_noise = is_timed && fmax(before, after) <=
                                    DIFF_MIN_TIME_RATIO * fmin(before, after) + (double)NS_PER_MS;
    table_add(table, name);
    table_add(table, format(before).text);
    table_add(table, format(after).text);
    if (isnan(change) || is_noise || change == 0) {
        table_add(table, isnan(change) || is_noise ? "" : "same");
        table_add(table, is_noise ? "within the noise of one run" : "");
        return;
    }
    add_signed(table, format(fabs(change)), change);
    if (before > 0)
        table_add_format(table, "%s %s", figure_percent(fabs(change) / before).text,
                         change < 0 ? "less" : "more");
    else
        table_add(table, "");
}

static double heap_peak_bytes(const struct totals *totals)
{
    return totals->heap_peak_words ? (double)totals->heap_peak_words * WORD_BYTES : NAN;
}

static void print_totals(FILE *out, size_t columns, const struct diff_report *report)
{
    const struct totals *a = &report->before.analysis->summary.totals;
    const struct totals *b = &report->after.analysis->summary.totals;
    struct table table = {0};
    table_add_column(&table, COLUMN_LABEL, "Whole program");
    table_add_column(&table, COLUMN_NUMBER, "before");
    table_add_column(&table, COLUMN_NUMBER, "after");
    table_add_column(&table, COLUMN_NUMBER, "change");
    table_add_column(&table, COLUMN_TEXT, "");
    add_total(&table, "words allocated", figure_count, (double)(a->minor_words + a->direct_words),
              (double)(b->minor_words + b->direct_words));
    add_total(&table, "words promoted", figure_count, (double)a->promoted_words,
              (double)b->promoted_words);
    add_total(&table, "minor collections", figure_count, (double)a->minor_collections,
              (double)b->minor_collections);
    add_total(&table, "major cycles", figure_count, (double)a->major_cycles,
              (double)b->major_cycles);
    add_total(&table, "heap peak", figure_bytes, heap_peak_bytes(a), heap_peak_bytes(b));
    add_total(&table, "GC time", figure_duration, (double)a->gc_cpu_ns, (double)b->gc_cpu_ns);
    add_total(&table, "CPU time", figure_duration, (double)a->cpu_ns, (double)b->cpu_ns);
    fputc('\n', out);
    table_finish(&table, out, columns);
}

static figure_format format_of(const struct view *view, const struct change *change)
{
    if (view->sort == METRIC_GC_NS ||
        (view->sort == METRIC_CPU && !view->analysis->profile->session.cpu_event))
        return figure_duration;
    if (view->sort == METRIC_OFF_HEAP_BYTES)
        return figure_bytes;
    return change->error > 0 ? figure_rounded : figure_count;
}

static void add_remark(struct table *table, const struct diff_row *row, bool is_line)
{
    const struct group *place = diff_place(row);
    struct figure history = {""};
    if (!row->before || !row->after)
        history = row->after ? (struct figure){"new"} : (struct figure){"gone"};
    else if (is_line && row->before->file && row->before->line != row->after->line)
        snprintf(history.text, sizeof history.text, "was line %lu", row->before->line);
    if (place->via)
        table_add_format(table, "%s%svia %s", history.text, *history.text ? ", " : "",
                         name_without_stdlib(place->via));
    else
        table_add(table, history.text);
}

static void print_rows(const struct view *view, const struct diff *diff, enum grouping grouping)
{
    bool is_line = grouping == GROUP_BY_CALLER || grouping == GROUP_BY_LINE;
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "change");
    table_add_column(&table, COLUMN_NUMBER, "+/-");
    table_add_column(&table, COLUMN_NUMBER, "before");
    table_add_column(&table, COLUMN_NUMBER, "after");
    table_add_column(&table, COLUMN_NAME, grouping == GROUP_BY_MODULE ? "module" : "function");
    table_add_column(&table, COLUMN_PATH, "line");
    table_add_column(&table, COLUMN_REMARK, "");
    for (size_t i = 0; i < MIN(diff->real_count, view->top); i++) {
        const struct diff_row *row = &diff->rows[i];
        const struct change *change = &row->change;
        figure_format format = format_of(view, change);
        double difference = change->after - change->before;
        add_signed(&table, format(fabs(difference)), difference);
        table_add(&table, change->error > 0 ? format(change->error).text : "");
        table_add(&table, format(change->before).text);
        table_add(&table, format(change->after).text);
        table_add(&table, diff_place(row)->name);
        view_add_place(&table, diff_place(row)->file, diff_place(row)->line);
        add_remark(&table, row, is_line);
    }
    table_finish(&table, view->out, view->columns);
    if (diff->real_count > view->top)
        view_print(view, "and %s more; --top 0 shows all",
                   figure_count((double)(diff->real_count - view->top)).text);
}

static void print_changes(const struct view *view, const struct diff_report *report)
{
    static const char *const groupings[] = {
        [GROUP_BY_CALLER] = "your own lines, with the library code that they call",
        [GROUP_BY_LINE] = "line",
        [GROUP_BY_FUNCTION] = "function, without callees",
        [GROUP_BY_MODULE] = "module, without callees",
    };
    const struct analysis *before = report->before.analysis;
    const struct analysis *after = report->after.analysis;
    enum grouping grouping = report->has_grouping ? report->grouping : GROUP_BY_CALLER;
    struct diff diff;
    diff_compute(&diff, before, after, grouping, report->metric);
    if (!diff.real_count && !report->has_grouping) {
        diff_free(&diff);
        grouping = GROUP_BY_LINE;
        diff_compute(&diff, before, after, grouping, report->metric);
    }

    const char *metric = view_metric_name(view, report->metric);
    struct figure unseen = format_of(view, &(struct change){.error = diff.unseen})(diff.unseen);
    if (diff.real_count)
        view_heading(view, "Changes in %s, by %s", metric, groupings[grouping]);
    else if (!diff.is_sure)
        view_heading(view, "Cannot tell what changed in %s, by %s.", metric, groupings[grouping]);
    else
        view_heading(view, "No change in %s%s%s, by %s.", metric,
                     diff.unseen > 0 ? " of over " : "", diff.unseen > 0 ? unseen.text : "",
                     groupings[grouping]);
    print_rows(view, &diff, grouping);
    bool is_sampled = before->summary.is_sampled || after->summary.is_sampled;
    size_t noisy = 0;
    arreach (row, diff.rows)
        noisy += !row->change.is_real && row->change.before != row->change.after;
    if (noisy)
        view_print(view, "Left out: %s within noise.%s", figure_plural(noisy, "estimate").text,
                   grouping == GROUP_BY_CALLER && report->metric == METRIC_WORDS && !is_sampled
                       ? " Exact words: --by line"
                       : "");
    if (!diff.is_sure) {
        char *advice = is_sampled && report->metric == METRIC_WORDS
                           ? memory_format("Record both with --exact.")
                           : notes_more_samples(after);
        view_print(view, "A change of up to %s in one place would not show. %s", unseen.text,
                   advice);
        free(advice);
    }
    if (grouping == GROUP_BY_CALLER)
        view_folding(view);
    diff_free(&diff);
}

static void print_side(const struct view *view, const char *label, struct diff_side side)
{
    const struct profile *profile = side.analysis->profile;
    view_print(view, "%s  %s    %s", label, side.name, profile->strings[profile->session.command]);
    const struct summary *summary = &side.analysis->summary;
    const struct selection *selection = &side.analysis->selection;
    if (selection->from_ns || selection->to_ns)
        view_print(view, "        Only from %.3f s to %.3f s%s",
                   (double)summary->from_ns / NS_PER_S, (double)summary->to_ns / NS_PER_S,
                   wall_clock_range(profile, summary->from_ns, summary->to_ns).text);
    char **notes = notes_missing(side.analysis);
    arreach (note, notes)
        view_print(view, "        %s", *note);
    notes_free(notes);
}

static void add_flag(const char ***words, const char *flag, const char *value)
{
    arrput(*words, flag);
    arrput(*words, value);
}

static void print_selection(const struct view *view)
{
    const struct selection *selection = &view->analysis->selection;
    const char **words = NULL;
    if (selection->focus)
        add_flag(&words, "--focus", selection->focus);
    arreach (pattern, selection->libraries)
        add_flag(&words, "--library", *pattern);
    arreach (pattern, selection->own)
        add_flag(&words, "--own", *pattern);
    if (!words)
        return;
    arrput(words, NULL);
    char *line = text_command_line((char *const *)words), *text = text_printable(line);
    view_print(view, "with    %s%s", text,
               view->analysis->is_stack_in_focus ? " (but not for the whole program's totals)"
                                                 : "");
    free(text);
    free(line);
    arrfree(words);
}

void diff_text_write(FILE *out, size_t columns, const struct diff_report *report)
{
    struct view view = {.out = out,
                        .columns = columns,
                        .analysis = report->after.analysis,
                        .sort = report->metric,
                        .top = report->top};
    print_side(&view, "before", report->before);
    print_side(&view, "after ", report->after);
    print_selection(&view);
    print_totals(out, columns, report);
    if (diff_report_has_places(report))
        print_changes(&view, report);
    else
        view_heading(&view, "To compare lines too, make both profiles with gcblame record.");
}
