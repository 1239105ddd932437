#include "output/text/diff.h"

#include "base/containers.h"
#include "base/macros.h"
#include "output/diff_sheet.h"
#include "output/notes.h"
#include "output/text/views.h"

static void print_totals(FILE *out, size_t columns, const struct diff_report *report)
{
    struct table table = {0};
    table_add_column(&table, COLUMN_LABEL, "Whole program");
    table_add_column(&table, COLUMN_NUMBER, "before");
    table_add_column(&table, COLUMN_NUMBER, "after");
    table_add_column(&table, COLUMN_NUMBER, "change");
    table_add_column(&table, COLUMN_TEXT, "");
    struct diff_total *totals = diff_totals(report);
    arreach (total, totals) {
        table_add(&table, total->name);
        table_add(&table, total->before.text);
        table_add(&table, total->after.text);
        table_add(&table, total->change.text);
        table_add(&table, total->verdict.text);
    }
    arrfree(totals);
    fputc('\n', out);
    table_finish(&table, out, columns);
}

static void print_rows(const struct view *view, const struct diff_report *report,
                       const struct diff_sheet *sheet)
{
    const struct diff *diff = &sheet->diff;
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "change");
    table_add_column(&table, COLUMN_NUMBER, "+/-");
    table_add_column(&table, COLUMN_NUMBER, "before");
    table_add_column(&table, COLUMN_NUMBER, "after");
    table_add_column(&table, COLUMN_NAME,
                     sheet->grouping == GROUP_BY_MODULE ? "module" : "function");
    table_add_column(&table, COLUMN_PATH, "line");
    table_add_column(&table, COLUMN_REMARK, "");
    for (size_t i = 0; i < MIN(diff->real_count, view->top); i++) {
        const struct group *place = diff_place(&diff->rows[i]);
        struct diff_cells cells = diff_cells_of(report, sheet, &diff->rows[i]);
        table_add(&table, cells.change.text);
        table_add(&table, cells.error.text);
        table_add(&table, cells.before.text);
        table_add(&table, cells.after.text);
        table_add(&table, place->name);
        view_add_place(&table, place->file, place->line);
        table_add(&table, cells.remark);
        free(cells.remark);
    }
    table_finish(&table, view->out, view->columns);
    if (diff->real_count > view->top)
        view_print(view, "and %s more; --top 0 shows all",
                   figure_count((double)(diff->real_count - view->top)).text);
}

static void print_changes(const struct view *view, const struct diff_report *report)
{
    struct diff_sheet sheet;
    diff_sheet_make(&sheet, report);
    view_heading(view, "%s", sheet.heading);
    print_rows(view, report, &sheet);
    arreach (note, sheet.notes)
        view_print(view, "%s", *note);
    if (sheet.grouping == GROUP_BY_CALLER)
        view_folding(view);
    diff_sheet_free(&sheet);
}

static void print_side(const struct view *view, const char *label, struct diff_side side)
{
    const struct profile *profile = side.analysis->profile;
    view_print(view, "%s  %s    %s", label, side.name, profile->strings[profile->session.command]);
    char **notes = diff_side_notes(side);
    arreach (note, notes)
        view_print(view, "        %s", *note);
    notes_free(notes);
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
    char *selection = diff_selection_note(report);
    if (selection)
        view_print(&view, "with    %s", selection);
    free(selection);
    print_totals(out, columns, report);
    if (diff_report_has_places(report))
        print_changes(&view, report);
    else
        view_heading(&view, "To compare lines too, make both profiles with gcblame record.");
}
