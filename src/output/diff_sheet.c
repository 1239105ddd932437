#include "output/diff_sheet.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/labels.h"
#include "output/notes.h"
#include "output/selection_flags.h"
#include "output/wall_clock.h"

#include <math.h>
#include <stdio.h>

typedef struct figure (*figure_format)(double value);

char **diff_side_notes(struct diff_side side)
{
    const struct summary *summary = &side.analysis->summary;
    const struct selection *selection = &side.analysis->selection;
    char **notes = notes_missing(side.analysis);
    if (selection->from_ns || selection->to_ns) {
        char *range = memory_format(
            "Only from %.3f s to %.3f s%s", (double)summary->from_ns / NS_PER_S,
            (double)summary->to_ns / NS_PER_S,
            wall_clock_range(side.analysis->profile, summary->from_ns, summary->to_ns).text);
        arrins(notes, 0, range);
    }
    return notes;
}

char *diff_selection_note(const struct diff_report *report)
{
    const struct analysis *analysis = report->after.analysis;
    char *flags = selection_as_flags(&analysis->selection);
    const char *limit =
        analysis->is_stack_in_focus ? " (but not for the whole program's totals)" : "";
    char *note = *flags ? memory_format("%s%s", flags, limit) : NULL;
    free(flags);
    return note;
}

static struct figure with_sign(figure_format format, double change)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%s%.32s", change < 0 ? "-" : "+",
             format(fabs(change)).text);
    return figure;
}

static void add_total(struct diff_total **totals, const char *name, figure_format format,
                      double before, double after)
{
    double change = after - before;
    bool is_timed = format == figure_duration;
    struct diff_total total = {name, format(before), .after = format(after)};
    if (is_timed &&
        fmax(before, after) <= DIFF_MIN_TIME_RATIO * fmin(before, after) + (double)NS_PER_MS) {
        total.verdict = (struct figure){"within the noise of one run"};
    } else if (change == 0) {
        total.change = (struct figure){"same"};
    } else if (!isnan(change)) {
        total.change = with_sign(format, change);
        if (before > 0)
            snprintf(total.verdict.text, sizeof total.verdict.text, "%.24s %s",
                     figure_percent(fabs(change) / before).text, change < 0 ? "less" : "more");
    }
    arrput(*totals, total);
}

static double heap_peak_bytes(const struct totals *totals)
{
    return totals->heap_peak_words ? (double)totals->heap_peak_words * WORD_BYTES : NAN;
}

struct diff_total *diff_totals(const struct diff_report *report)
{
    const struct totals *a = &report->before.analysis->summary.totals;
    const struct totals *b = &report->after.analysis->summary.totals;
    struct diff_total *totals = NULL;
    add_total(&totals, "words allocated", figure_count, totals_words(a), totals_words(b));
    add_total(&totals, "words promoted", figure_count, (double)a->promoted_words,
              (double)b->promoted_words);
    add_total(&totals, "minor collections", figure_count, (double)a->minor_collections,
              (double)b->minor_collections);
    add_total(&totals, "major cycles", figure_count, (double)a->major_cycles,
              (double)b->major_cycles);
    add_total(&totals, "heap peak", figure_bytes, heap_peak_bytes(a), heap_peak_bytes(b));
    add_total(&totals, "GC time", figure_duration, (double)a->gc_cpu_ns, (double)b->gc_cpu_ns);
    add_total(&totals, "CPU time", figure_duration, (double)a->cpu_ns, (double)b->cpu_ns);
    return totals;
}

static figure_format format_of(const struct diff_report *report, double error)
{
    if (report->metric == METRIC_GC_NS ||
        (report->metric == METRIC_CPU && !report->after.analysis->profile->session.cpu_event))
        return figure_duration;
    if (report->metric == METRIC_OFF_HEAP_BYTES)
        return figure_bytes;
    return error > 0 ? figure_rounded : figure_count;
}

static struct figure unseen_of(const struct diff_report *report, const struct diff *diff)
{
    return format_of(report, diff->unseen)(diff->unseen);
}

static char *heading_of(const struct diff_report *report, const struct diff_sheet *sheet)
{
    static const char *const groupings[] = {
        [GROUP_BY_CALLER] = "your own lines, with the library code that they call",
        [GROUP_BY_LINE] = "line",
        [GROUP_BY_FUNCTION] = "function, without callees",
        [GROUP_BY_MODULE] = "module, without callees",
    };
    const struct diff *diff = &sheet->diff;
    const char *metric = label_metric(report->after.analysis->profile, report->metric);
    const char *grouping = groupings[sheet->grouping];
    if (diff->real_count)
        return memory_format("Changes in %s, by %s", metric, grouping);
    if (!diff->is_sure)
        return memory_format("Cannot tell what changed in %s, by %s.", metric, grouping);
    return memory_format("No change in %s%s%s, by %s.", metric, diff->unseen > 0 ? " of over " : "",
                         diff->unseen > 0 ? unseen_of(report, diff).text : "", grouping);
}

static void add_notes(struct diff_sheet *sheet, const struct diff_report *report)
{
    const struct analysis *after = report->after.analysis;
    bool is_sampled = report->before.analysis->summary.is_sampled || after->summary.is_sampled;
    bool is_of_words = report->metric == METRIC_WORDS;
    size_t noisy = 0;
    arreach (row, sheet->diff.rows)
        noisy += !row->change.is_real && row->change.before != row->change.after;
    if (noisy)
        arrput(sheet->notes,
               memory_format("Left out: %s within noise.%s", figure_plural(noisy, "estimate").text,
                             sheet->grouping == GROUP_BY_CALLER && is_of_words && !is_sampled
                                 ? " Exact words: --by line"
                                 : ""));
    if (sheet->diff.is_sure)
        return;
    char *advice = is_sampled && is_of_words ? memory_format("Record both with --exact.")
                                             : notes_more_samples(after);
    arrput(sheet->notes, memory_format("A change of up to %s in one place would not show. %s",
                                       unseen_of(report, &sheet->diff).text, advice));
    free(advice);
}

void diff_sheet_make(struct diff_sheet *out, const struct diff_report *report)
{
    const struct analysis *before = report->before.analysis;
    const struct analysis *after = report->after.analysis;
    *out =
        (struct diff_sheet){.grouping = report->has_grouping ? report->grouping : GROUP_BY_CALLER};
    diff_compute(&out->diff, before, after, out->grouping, report->metric);
    if (!out->diff.real_count && !report->has_grouping) {
        diff_free(&out->diff);
        out->grouping = GROUP_BY_LINE;
        diff_compute(&out->diff, before, after, out->grouping, report->metric);
    }
    out->heading = heading_of(report, out);
    add_notes(out, report);
}

void diff_sheet_free(struct diff_sheet *sheet)
{
    diff_free(&sheet->diff);
    free(sheet->heading);
    notes_free(sheet->notes);
}

static char *remark_of(const struct diff_row *row, bool is_line)
{
    const char *via = diff_place(row)->via;
    struct figure history = {""};
    if (!row->before || !row->after)
        history = row->after ? (struct figure){"new"} : (struct figure){"gone"};
    else if (is_line && row->before->file && row->before->line != row->after->line)
        snprintf(history.text, sizeof history.text, "was line %lu", row->before->line);
    if (!via)
        return memory_format("%s", history.text);
    return memory_format("%s%svia %s", history.text, *history.text ? ", " : "",
                         name_without_stdlib(via));
}

struct diff_cells diff_cells_of(const struct diff_report *report, const struct diff_sheet *sheet,
                                const struct diff_row *row)
{
    const struct change *change = &row->change;
    figure_format format = format_of(report, change->error);
    return (struct diff_cells){
        .change = with_sign(format, change->after - change->before),
        .error = change->error > 0 ? format(change->error) : (struct figure){""},
        .before = format(change->before),
        .after = format(change->after),
        .remark =
            remark_of(row, sheet->grouping == GROUP_BY_CALLER || sheet->grouping == GROUP_BY_LINE),
    };
}
