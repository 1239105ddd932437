/* Who holds the memory. This view has a summary of its own, of the moment of its snapshot. */
#include "output/text/views.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/holder_labels.h"
#include "output/memory_labels.h"

#include <math.h>
#include <string.h>

static struct figure bytes_of(uint64_t bytes)
{
    return bytes ? figure_bytes((double)bytes) : (struct figure){"0"};
}

static void print_banner(const struct view *view, const struct interval *shown)
{
    const struct profile *profile = view->analysis->profile;
    const struct process *process = &profile->processes[shown->usage.process];
    const struct heap_snapshot *snapshot = shown->snapshots;
    fprintf(view->out, "%s   pid %lu   OCaml %s   ",
            name_of_file(profile->strings[process->program]), process->pid,
            profile->strings[process->ocaml_version]);
    if (snapshot->moment == MOMENT_EXIT)
        fputs("at its exit   ", view->out);
    else if (!profile->session.is_attached)
        fprintf(view->out, "%sat %s   ",
                snapshot->moment == MOMENT_GROWN ? "near its live peak, " : "",
                figure_duration((double)shown->usage.end_ns).text);
    fprintf(view->out, "stopped for %s\n", figure_duration((double)snapshot->stopped_ns).text);
}

static void print_account(const struct view *view, const struct interval *shown)
{
    struct memory_account account = memory_of_snapshot(shown);
    char *parts = label_memory_parts(&account);
    view_print(view, "Resident %s: %s", figure_bytes(account.resident_bytes).text, parts);
    free(parts);
}

static int by_falling_growth(const void *left, const void *right)
{
    const struct holder_row *a = left, *b = right;
    double first = a->has_grown ? holder_grown_bytes(a) : 0;
    double second = b->has_grown ? holder_grown_bytes(b) : 0;
    return first != second ? (first < second ? 1 : -1)
                           : (a->holder > b->holder) - (a->holder < b->holder);
}

/* What two snapshots show if there is no finding, and what one cannot show. */
static void print_growth(const struct view *view, const struct holders *holders)
{
    if (!holders->earlier) {
        if (view->analysis->profile->session.is_attached)
            view_print(view, "One snapshot cannot tell what grows: add --duration 30 to take two.");
        return;
    }
    double most_bytes = 0;
    arreach (row, holders->rows) {
        if (row->has_grown)
            return;
        most_bytes = fmax(most_bytes, holder_grown_bytes(row));
    }
    struct figure span = figure_duration((double)holders->shown->usage.end_ns -
                                         (double)holders->earlier->usage.end_ns);
    if (most_bytes > 0)
        view_print(view, "In %s, no holder grew by more than %s.", span.text,
                   figure_bytes(most_bytes).text);
    else
        view_print(view, "In %s, no holder grew.", span.text);
}

static void add_path(const struct profile *profile, struct table *table,
                     const struct holder_row *row)
{
    char *text = NULL;
    size_t length;
    FILE *cell = open_memstream(&text, &length);
    for (size_t i = 0; i < row->path_length; i++) {
        char *step = label_path_step(profile, &row->path[i]);
        fprintf(cell, "%s> %s", i ? " " : "", step);
        free(step);
    }
    fclose(cell);
    table_add(table, text);
    free(text);
}

static void add_row(const struct view *view, struct table *table, const struct holder_row *row,
                    bool shows_growth)
{
    const struct profile *profile = view->analysis->profile;
    const struct holder *holder = row->holder;
    double grown_bytes = holder_grown_bytes(row);
    if (shows_growth)
        table_add_format(table, "%s%s",
                         grown_bytes > 0   ? "+"
                         : grown_bytes < 0 ? "-"
                                           : "",
                         bytes_of((uint64_t)fabs(grown_bytes)).text);
    table_add(table, bytes_of(holder->retained.words * WORD_BYTES).text);
    table_add(table, bytes_of(holder->retained.off_heap_bytes + holder->retained.fiber_bytes).text);
    table_add(table, figure_percent(row->share_of_marking).text);
    char *name = holder->roots->kind == HOLDER_GLOBAL && holder->roots->function
                     ? memory_format("%s", profile->strings[holder->roots->function])
                     : label_root(profile, holder->roots);
    table_add(table, name);
    free(name);
    view_add_place(table, profile->strings[holder->roots->file], holder->roots->line);
    add_path(profile, table, row);
    if (holder_kind(holder) != HOLDER_SHARED)
        return;
    for (size_t column = 1; column < arrlenu(table->kinds); column++)
        table_add(table, "");
    char *others = label_sharers(profile, holder, 1);
    table_add_format(table, "shared with %s", others);
    free(others);
}

/* Unless --top says otherwise, the table ends where the holders become too small to matter. */
static size_t rows_to_show(const struct view *view, const struct holders *holders)
{
    struct retained all = snapshot_retained(holders->shown->snapshots);
    size_t count = MIN(view->top, arrlenu(holders->rows));
    while (!view->options->top && count > 1 && !holders->rows[count - 1].has_grown &&
           retained_bytes(&holders->rows[count - 1].holder->retained) < retained_bytes(&all) / 200)
        count--;
    return count;
}

static void print_table(const struct view *view, const struct holders *holders, bool shows_growth)
{
    struct table table = {0};
    if (shows_growth)
        table_add_column(&table, COLUMN_NUMBER, "grew");
    table_add_column(&table, COLUMN_NUMBER, "holds");
    table_add_column(&table, COLUMN_NUMBER, "off-heap");
    table_add_column(&table, COLUMN_NUMBER, "marking");
    table_add_column(&table, COLUMN_NAME, "holder");
    table_add_column(&table, COLUMN_PATH, "");
    table_add_column(&table, COLUMN_REMARK, "");
    size_t shown = rows_to_show(view, holders);
    struct retained rest = holders->unlisted;
    arreach (row, holders->rows) {
        if ((size_t)(row - holders->rows) < shown)
            add_row(view, &table, row, shows_growth);
        else
            retained_add(&rest, &row->holder->retained);
    }
    fputc('\n', view->out);
    table_finish(&table, view->out, view->columns);
    if (retained_bytes(&rest))
        view_print(view, "and %s under smaller holders%s", bytes_of(retained_bytes(&rest)).text,
                   shown < arrlenu(holders->rows) ? "; --top 0 shows them" : "");
}

static void print_remarks(const struct view *view, const struct holders *holders)
{
    const struct heap_snapshot *snapshot = holders->shown->snapshots;
    view_heading(view, "A holder has what would be freed if it let go. Marking is an estimate, "
                       "from a timed walk.");
    if (snapshot->moment != MOMENT_ASKED &&
        snapshot->peak_resident_bytes > snapshot->resident_bytes / 4 * 5)
        view_print(view, "Resident memory had been up to %s; --at SECONDS picks another moment.",
                   bytes_of(snapshot->peak_resident_bytes).text);
}

bool view_holders(const struct view *view, bool with_findings, struct error *err)
{
    struct holders holders;
    holders_compute(&holders, view->analysis->profile, &view->analysis->selection);
    if (!holders.shown)
        return report_explain_no_snapshot(err);
    print_banner(view, holders.shown);
    print_account(view, holders.shown);
    if (with_findings)
        view_memory_findings(view);

    /* Growth ranks the rows if it is what was asked about. */
    bool shows_growth = holders.earlier && holders.shown->snapshots->moment == MOMENT_ASKED;
    if (shows_growth)
        arrsort(holders.rows, by_falling_growth);
    print_table(view, &holders, shows_growth);
    print_remarks(view, &holders);
    print_growth(view, &holders);
    holders_free(&holders);
    return true;
}
