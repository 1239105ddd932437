#include "output/text/report.h"

#include "base/containers.h"
#include "output/notes.h"
#include "output/text/views.h"

#include <math.h>

enum { HAS_NO_LINES = -1 };

static const struct view_kind {
    void (*print)(const struct view *view);
    enum metric sort;
    size_t top;
    int editor_grouping; /* an enum grouping, or HAS_NO_LINES */
    bool needs_totals_only;
} kinds[VIEW_COUNT] = {
    [VIEW_CALLER] = {view_callers, METRIC_GC_NS, 10, GROUP_BY_CALLER, true},
    [VIEW_LINE] = {view_lines, METRIC_WORDS, 20, GROUP_BY_LINE, false},
    [VIEW_FUNCTION] = {view_functions, METRIC_GC_NS, 20, GROUP_BY_FUNCTION, false},
    [VIEW_MODULE] = {view_modules, METRIC_GC_NS, 20, HAS_NO_LINES, false},
    [VIEW_STACK] = {view_stacks, METRIC_GC_NS, 20, HAS_NO_LINES, false},
    [VIEW_TRIGGER] = {view_triggers, METRIC_TRIGGERED_GC_NS, 20, GROUP_BY_CALLER, true},
    [VIEW_PAUSE] = {view_pauses, METRIC_TRIGGERED_GC_NS, 10, HAS_NO_LINES, true},
    [VIEW_LIVE] = {view_live, METRIC_PEAK_LIVE_WORDS, 15, GROUP_BY_CALLER, false},
    [VIEW_BOXED] = {view_boxed, METRIC_BOXED_WORDS, 15, GROUP_BY_CALLER, false},
    [VIEW_CPU] = {view_cpu, METRIC_CPU, 20, GROUP_BY_FUNCTION, false},
    [VIEW_COST] = {view_true_cost, METRIC_TRUE_COST_NS, 20, GROUP_BY_CALLING_FUNCTION, false},
    [VIEW_HOLDER] = {NULL, METRIC_LIVE_WORDS, 15, HAS_NO_LINES, true},
};

static void print_focus(const struct view *view)
{
    const struct analysis *analysis = view->analysis;
    const struct cost *cost = &analysis->focused;
    double gc_share = analysis_share(analysis, cost, METRIC_GC_NS);
    view_heading(view, "Under %s: about %s words, and %s of GC time to blame",
                 analysis->selection.focus, figure_rounded(cost_value(cost, METRIC_WORDS)).text,
                 isnan(gc_share) ? "no share" : figure_percent(gc_share).text);
    view_print(
        view, "While it ran: %s and %s, which took %s",
        figure_plural((uint64_t)cost->value[METRIC_MINOR_COLLECTIONS], "minor collection").text,
        figure_plural((uint64_t)cost->value[METRIC_MAJOR_SLICES], "major slice").text,
        figure_duration(cost->value[METRIC_TRIGGERED_GC_NS]).text);
}

static void print_notes(const struct view *view)
{
    const struct profile *profile = view->analysis->profile;
    char **limits = notes_limits(view->analysis);
    if (limits || profile->gaps)
        fputc('\n', view->out);
    arreach (limit, limits)
        view_print(view, "%s", *limit);
    arreach (gap, profile->gaps)
        view_print(view, "Missing: %s", profile->strings[gap->text]);
    notes_free(limits);
}

static bool write_holders(const struct view *view, struct error *err)
{
    const struct profile *profile = view->analysis->profile;
    if (view->options->format == REPORT_EDITOR || view->options->has_sort)
        return error_set(err, "holders are ranked by size, as text or JSON; leave out --%s",
                         view->options->has_sort ? "sort" : "editor");
    if (!view_holders(view, true, err))
        return false;
    arreach (gap, profile->gaps)
        view_print(view, "Missing: %s", profile->strings[gap->text]);
    return true;
}

static bool write_view(struct view *view, struct error *err)
{
    const struct analysis *analysis = view->analysis;
    const struct report_options *options = view->options;
    const struct view_kind *kind = &kinds[options->view];
    bool is_for_editor = options->format == REPORT_EDITOR;
    if ((!kind->needs_totals_only || is_for_editor) &&
        !report_check_measured(analysis, kind->sort, err))
        return false;
    if (options->has_sort && !report_check_measured(analysis, options->sort, err))
        return false;

    /* With no GC time to blame, words are what is left to rank by. */
    if (!options->has_sort && kind->sort == METRIC_GC_NS &&
        analysis->focused.value[METRIC_GC_NS] == 0) {
        view->sort = METRIC_WORDS;
        if (options->view == VIEW_CALLER)
            kind = &kinds[VIEW_LINE];
    }

    if (is_for_editor) {
        if (kind->editor_grouping == HAS_NO_LINES)
            return error_set(err, "--editor needs a view of lines or functions, such as --by line");
        view_for_editor(view, kind->editor_grouping);
        return true;
    }
    view_summary(view);
    if (analysis->is_stack_in_focus)
        print_focus(view);
    if (options->view == VIEW_CALLER)
        view_findings(view);
    if (options->view == VIEW_LIVE)
        view_memory_findings(view);
    if (analysis->summary.has_lines || options->view != VIEW_CALLER)
        kind->print(view);
    else
        view_parameters(view);
    view_explain_unsure(view);
    if (kind == &kinds[VIEW_CALLER] && analysis->summary.has_lines)
        view_helpers(view);
    if (kind->editor_grouping == GROUP_BY_CALLER || options->view == VIEW_PAUSE ||
        options->view == VIEW_COST || options->is_inverted)
        view_folding(view);
    print_notes(view);
    return true;
}

bool report_text_write(FILE *out, size_t columns, const struct analysis *analysis,
                       const struct report_options *options, struct error *err)
{
    const struct view_kind *kind = &kinds[options->view];
    struct view view = {
        .out = out,
        .columns = columns,
        .analysis = analysis,
        .options = options,
        .sort = options->has_sort ? options->sort : kind->sort,
        .top = options->top ? options->top : kind->top,
        .has_unsure = &(bool){false},
    };
    const struct interval **snapshots =
        selection_snapshots(&analysis->selection, analysis->profile);
    bool adds_holders = snapshots && options->view == VIEW_CALLER && options->format == REPORT_TEXT;
    arrfree(snapshots);
    if (options->view == VIEW_HOLDER || (adds_holders && !analysis->intervals))
        return write_holders(&view, err);
    if (!write_view(&view, err))
        return false;
    if (adds_holders)
        fputc('\n', out);
    return !adds_holders || view_holders(&view, false, err);
}
