#include "analysis/margins.h"

#include "analysis/names.h"
#include "base/containers.h"

static bool is_in_file(const struct margin_file *file, const struct group *row)
{
    arreach (name, file->names)
        if (*name == row->file)
            return name_is_within(row->name, "Stdlib") == file->is_standard;
    return false;
}

static void add_row(struct margin *margin, const struct group *row, bool is_by_line)
{
    if (is_by_line)
        cost_add(&margin->own, &row->self);
    /* A library's lines have their cost charged to others, so they show their own. */
    if (is_by_line == row->is_library)
        cost_add(&margin->charged, &row->self);
}

static void add_rows(struct margins *margins, const struct groups *groups,
                     const struct margin_file *file, bool is_by_line)
{
    arreach (row, groups->rows) {
        if (!is_in_file(file, row))
            continue;
        add_row(&margins->sum, row, is_by_line);
        if (!row->line || row->line > file->line_count) {
            margins->has_lines_past_the_end = true;
            continue;
        }
        if (hmgeti(margins->by_line, row->line) < 0)
            hmput(margins->by_line, row->line, (struct margin){0});
        add_row(&hmgetp(margins->by_line, row->line)->value, row, is_by_line);
    }
}

void margins_compute(struct margins *out, const struct groups *lines, const struct groups *callers,
                     const struct margin_file *file)
{
    *out = (struct margins){0};
    add_rows(out, lines, file, true);
    add_rows(out, callers, file, false);
}

void margins_free(struct margins *margins)
{
    hmfree(margins->by_line);
}
