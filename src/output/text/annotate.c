#include "output/text/annotate.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/notes.h"
#include "output/text/view.h"

#include <string.h>

struct margin {
    struct cost own;
    struct cost charged; /* with the library code that the line calls */
};

/* Line 0 holds what is past the end of the file. */
struct margins {
    struct {
        uint64_t key; /* line */
        struct margin value;
    } * by_line;
    struct margin sum;
};

static bool is_named(const struct annotation *annotation, const struct group *row)
{
    arreach (name, annotation->names)
        if (*name == row->file)
            return true;
    return false;
}

static bool is_standard(const struct group *row)
{
    return name_is_within(row->name, "Stdlib");
}

static void add_rows(struct margins *margins, const struct analysis *analysis,
                     const struct annotation *annotation, enum grouping grouping)
{
    struct groups groups;
    groups_compute(&groups, analysis, grouping);
    arreach (row, groups.rows) {
        if (!is_named(annotation, row) || is_standard(row) != annotation->is_standard)
            continue;
        uint64_t line = row->line <= arrlenu(annotation->source->lines) ? row->line : 0;
        if (hmgeti(margins->by_line, line) < 0)
            hmput(margins->by_line, line, (struct margin){0});
        struct margin *sums[] = {&hmgetp(margins->by_line, line)->value, &margins->sum};
        for (size_t i = 0; i < COUNT_OF(sums); i++) {
            if (grouping == GROUP_BY_LINE)
                cost_add(&sums[i]->own, &row->self);
            /* A library's lines have their cost charged to others, so they show their own. */
            if ((grouping == GROUP_BY_LINE) == row->is_library)
                cost_add(&sums[i]->charged, &row->self);
        }
    }
    groups_free(&groups);
}

static struct figure share_if_any(const struct view *view, const struct cost *cost,
                                  enum metric metric)
{
    return cost_value(cost, metric) > 0 ? view_share(view, cost, metric) : (struct figure){""};
}

static struct figure library_words(const struct view *view, const struct margin *margin)
{
    double words =
        cost_value(&margin->charged, METRIC_WORDS) - cost_value(&margin->own, METRIC_WORDS);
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
        if (line)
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
    struct margins margins = {0};
    add_rows(&margins, analysis, annotation, GROUP_BY_LINE);
    add_rows(&margins, analysis, annotation, GROUP_BY_CALLER);
    print_heading(&view, &margins.sum, annotation->title);
    uint64_t past_the_end = 0;
    if (hmgeti(margins.by_line, past_the_end) >= 0)
        view_print(&view, "Warning: the profile has figures for lines that this file lacks, so it "
                          "is not the source that was built. Rebuild, and record again.");
    else if (annotation->is_newer)
        view_print(&view, "Warning: this file is newer than the profile. If it was edited, figures "
                          "may be on the wrong lines.");
    print_source(&view, &margins, annotation);
    view_explain_unsure(&view);
    char **notes = notes_missing(analysis);
    if (notes)
        fputc('\n', out);
    arreach (note, notes)
        view_print(&view, "%s", *note);
    notes_free(notes);
    hmfree(margins.by_line);
}
