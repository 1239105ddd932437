#include "output/text/annotate.h"

#include "base/containers.h"
#include "base/macros.h"
#include "output/notes.h"
#include "output/text/view.h"

#include <string.h>

static struct figure share_if_any(const struct view *view, const struct cost *cost,
                                  enum metric metric)
{
    return cost_value(cost, metric) > 0 ? view_share(view, cost, metric) : (struct figure){""};
}

static struct figure library_words(const struct view *view, const struct margin *margin)
{
    double words = margin_library_words(margin);
    return view_amount(view, &(struct cost){.value[METRIC_MINOR_WORDS] = words}, METRIC_WORDS);
}

static void add_margin(struct table *table, const struct view *view, const struct margin *margin)
{
    double words = cost_value(&margin->own, METRIC_WORDS);
    table_add(table, share_if_any(view, &margin->charged, METRIC_GC_NS).text);
    table_add(table, share_if_any(view, &margin->charged, METRIC_OWN_CPU).text);
    if (view->analysis->summary.is_sampled)
        table_add(table, view_amount(view, &margin->own, METRIC_WORDS).text);
    else
        table_add(table, words > 0 ? figure_count(words).text : "");
    table_add(table, view->analysis->summary.is_sampled
                         ? view_error(view, &margin->own, METRIC_WORDS).text
                         : "");
    table_add(table, library_words(view, margin).text);
    table_add(table, label_promotion(&margin->charged).text);
    table_add(table, view_amount(view, &margin->charged, METRIC_LIVE_WORDS).text);
}

/* One bool for each line number. */
static bool *lines_to_show(const struct margins *margins, size_t count, size_t context)
{
    bool *is_shown = memory_zeroed(count + 1, sizeof *is_shown);
    if (context == SIZE_MAX)
        return memset(is_shown, true, count + 1);
    for (ptrdiff_t i = 0; i < hmlen(margins->by_line); i++) {
        size_t line = margins->by_line[i].key;
        size_t first = line - MIN(line, context);
        memset(is_shown + first, true, MIN(line + context, count) - first + 1);
    }
    return is_shown;
}

static void print_source(const struct view *view, struct margins *margins,
                         const struct annotation *annotation)
{
    static const char *const headings[] = {"of GC",   "own CPU",  "words", "+/-",
                                           "library", "promoted", "live",  "line"};
    static const struct margin blank;
    char *const *lines = annotation->source->lines;
    bool *is_shown = lines_to_show(margins, arrlenu(lines), annotation->context_lines);
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, COLUMN_NUMBER, headings[i]);
    table_add_column(&table, COLUMN_TEXT, "");
    for (uint64_t line = 1; line <= arrlenu(lines); line++) {
        if (is_shown[line]) {
            ptrdiff_t at = hmgeti(margins->by_line, line);
            add_margin(&table, view, at >= 0 ? &margins->by_line[at].value : &blank);
            table_add_format(&table, "%lu", line);
            table_add_format(&table, "|%s%s", *lines[line - 1] ? " " : "", lines[line - 1]);
        } else if (line == 1 || is_shown[line - 1]) {
            add_margin(&table, view, &blank);
            table_add(&table, "");
            table_add(&table, ":");
        }
    }
    fputc('\n', view->out);
    table_finish(&table, view->out, view->columns);
    free(is_shown);
}

static void print_heading(const struct view *view, const struct margin *sum, const char *title)
{
    bool is_sampled = view->analysis->summary.is_sampled;
    struct figure words =
        (is_sampled ? figure_rounded : figure_count)(cost_value(&sum->own, METRIC_WORDS));
    struct figure blame = view_share(view, &sum->charged, METRIC_GC_NS);
    view_print(view, "%s    %s words on its own lines%s%s%s", title, words.text,
               *blame.text ? "    " : "", blame.text, *blame.text ? " of GC time" : "");
    view_print(view, "%s estimates, with the library code that each line calls.",
               view->analysis->is_stack_in_focus ? "Under a focus, all figures are"
               : is_sampled                      ? "In sampled mode, all figures are"
                                                 : "Words are exact. The other figures are");
}

void annotate_write(FILE *out, size_t columns, const struct analysis *analysis,
                    const struct annotation *annotation)
{
    struct view view = {
        .out = out, .columns = columns, .analysis = analysis, .has_unsure = &(bool){false}};
    struct groups lines, callers;
    groups_compute(&lines, analysis, GROUP_BY_LINE);
    groups_compute(&callers, analysis, GROUP_BY_CALLER);
    struct margins margins;
    margins_compute(&margins, &lines, &callers, &annotation->file);
    groups_free(&lines);
    groups_free(&callers);
    print_heading(&view, &margins.sum, annotation->title);
    const char *warning = source_file_warning(annotation->source, &analysis->profile->session,
                                              margins.has_lines_past_the_end);
    if (warning)
        view_print(&view, "Warning: %s", warning);
    print_source(&view, &margins, annotation);
    view_explain_unsure(&view);
    char **notes = notes_missing(analysis);
    if (notes)
        fputc('\n', out);
    arreach (note, notes)
        view_print(&view, "%s", *note);
    notes_free(notes);
    margins_free(&margins);
}
