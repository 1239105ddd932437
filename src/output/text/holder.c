/* Who holds the memory. This view has a summary of its own, of the moment of its snapshot. */
#include "output/text/views.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/holder_labels.h"
#include "output/memory_labels.h"

#include <math.h>
#include <string.h>

enum { MOST_GROWERS_NAMED = 3 };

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
        fprintf(view->out, "%sat %s   ", snapshot->moment == MOMENT_GROWN ? "near its peak, " : "",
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

/* `rows` are by falling growth. */
static void print_growth(const struct view *view, const struct holders *holders, bool was_asked)
{
    const struct profile *profile = view->analysis->profile;
    struct figure span = figure_duration((double)holders->shown->usage.end_ns -
                                         (double)holders->earlier->usage.end_ns);
    char *list = memory_zeroed(1, 1);
    double most_bytes = 0;
    arreach (row, holders->rows) {
        most_bytes = fmax(most_bytes, holder_grown_bytes(row));
        if (!row->has_grown || row - holders->rows >= MOST_GROWERS_NAMED)
            continue;
        char *name = label_root_and_line(profile, row->holder->roots);
        char *longer =
            memory_format("%s%s%s%s %sby %s", list, *list ? "; " : "", name,
                          row->holder->root_count > 1 ? ", with its sharers," : "",
                          *list ? "" : "grew ", figure_bytes(holder_grown_bytes(row)).text);
        free(name);
        free(list);
        list = longer;
    }
    if (*list)
        view_heading(view, "In %s, %s.", span.text, list);
    else if (was_asked && most_bytes > 0)
        view_heading(view, "In %s, no holder grew by more than %s.", span.text,
                     figure_bytes(most_bytes).text);
    else if (was_asked)
        view_heading(view, "In %s, no holder grew.", span.text);
    free(list);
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
    char *name = label_root(profile, holder->roots);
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
    if (snapshot->lost_fibers)
        view_print(view,
                   "Dropped fibers are never freed: a handler must continue or discontinue each "
                   "continuation.");
    if (snapshot->moment != MOMENT_ASKED &&
        snapshot->peak_resident_bytes > snapshot->resident_bytes / 4 * 5)
        view_print(view, "Resident memory had been up to %s; --at SECONDS picks another moment.",
                   bytes_of(snapshot->peak_resident_bytes).text);
}

bool view_holders(const struct view *view, struct error *err)
{
    struct holders holders;
    holders_compute(&holders, view->analysis->profile, &view->analysis->selection);
    if (!holders.shown)
        return report_explain_no_snapshot(err);
    print_banner(view, holders.shown);
    print_account(view, holders.shown);

    /* Growth ranks the rows if it is what was asked about. */
    bool shows_growth = holders.earlier && holders.shown->snapshots->moment == MOMENT_ASKED;
    if (holders.earlier) {
        struct holders growers = holders;
        growers.rows = NULL;
        arreach (row, holders.rows)
            arrput(growers.rows, *row);
        arrsort(growers.rows, by_falling_growth);
        print_growth(view, &growers, shows_growth);
        holders_free(shows_growth ? &holders : &growers);
        holders = shows_growth ? growers : holders;
    }
    print_table(view, &holders, shows_growth);
    print_remarks(view, &holders);
    holders_free(&holders);
    return true;
}
