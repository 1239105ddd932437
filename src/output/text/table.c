#include "output/text/table.h"

#include "base/containers.h"
#include "base/macros.h"

#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

enum { GUTTER = 2, MIN_NAME_WIDTH = 12, MIN_TEXT_WIDTH = 20 };

static const char cut_mark[] = "..";

/* Steps over one character, and returns how many cells of a terminal it takes. */
static size_t step(const char **text)
{
    static locale_t utf8;
    if ((unsigned char)**text < 0x80) {
        ++*text;
        return 1;
    }
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    wchar_t code;
    size_t length = mbrtowc(&code, *text, MB_LEN_MAX, &(mbstate_t){0});
    int width = length <= MB_LEN_MAX ? wcwidth(code) : 1;
    uselocale(previous);
    *text += length <= MB_LEN_MAX ? length : 1;
    return width < 0 ? 1 : (size_t)width;
}

static size_t width_of(const char *text, const char *end)
{
    size_t width = 0;
    while (text < end)
        width += step(&text);
    return width;
}

void table_add_column(struct table *table, enum column_kind kind, const char *heading)
{
    arrput(table->kinds, kind);
    table_add(table, heading);
}

void table_add(struct table *table, const char *text)
{
    arrput(table->cells, memory_format("%s", text));
}

static char *format_list(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = memory_zeroed(size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

void table_add_format(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    arrput(table->cells, text);
}

/* 0 for a column that has nothing under its heading. */
static size_t natural_width(const struct table *table, size_t column)
{
    size_t width = 0;
    for (size_t at = column + arrlenu(table->kinds); at < arrlenu(table->cells);
         at += arrlenu(table->kinds))
        width = MAX(width, width_of(table->cells[at], strchr(table->cells[at], 0)));
    return width ? MAX(width, strlen(table->cells[column])) : 0;
}

static enum column_kind cut_as(enum column_kind kind)
{
    return kind == COLUMN_PATH ? COLUMN_NAME : kind;
}

/* Takes one cell at a time from the widest column of that kind. Returns what is still too much. */
static size_t narrow(const struct table *table, size_t *widths, enum column_kind kind,
                     size_t min_width, size_t excess)
{
    for (; excess > 0; excess--) {
        size_t *widest = NULL;
        for (size_t column = 0; column < arrlenu(table->kinds); column++)
            if (cut_as(table->kinds[column]) == kind &&
                widths[column] > (widest ? *widest : min_width))
                widest = &widths[column];
        if (!widest)
            break;
        --*widest;
    }
    return excess;
}

static void drop_directories(struct table *table)
{
    for (size_t at = 0; at < arrlenu(table->cells); at++) {
        const char *slash = strrchr(table->cells[at], '/');
        if (slash && table->kinds[at % arrlenu(table->kinds)] == COLUMN_PATH)
            memmove(table->cells[at], slash + 1, strlen(slash));
    }
}

/* Sets the natural widths, and returns by how much they are too wide. */
static size_t measure(const struct table *table, size_t *widths, size_t columns, bool with_remarks)
{
    size_t total = 0;
    for (size_t column = 0; column < arrlenu(table->kinds); column++) {
        widths[column] = natural_width(table, column);
        if (widths[column] && (with_remarks || table->kinds[column] != COLUMN_REMARK))
            total += widths[column] + (total ? GUTTER : 0);
    }
    return columns && total > columns ? total - columns : 0;
}

static void fit(struct table *table, size_t *widths, size_t columns)
{
    if (!measure(table, widths, columns, true))
        return;
    drop_directories(table);
    size_t excess = measure(table, widths, columns, false);
    excess = narrow(table, widths, COLUMN_TEXT, MIN_TEXT_WIDTH, excess);
    excess = narrow(table, widths, COLUMN_NAME, MIN_NAME_WIDTH, excess);
    narrow(table, widths, COLUMN_TEXT, MIN_NAME_WIDTH / 2, excess);
}

/* Returns the cells used. Spaces that begin a name indent it, and are kept as far as they fit. */
static size_t print_cut(FILE *out, const char *text, enum column_kind kind, size_t width)
{
    const char *end = strchr(text, 0);
    size_t whole = width_of(text, end);
    if (whole <= width) {
        fputs(text, out);
        return whole;
    }
    size_t room = width - strlen(cut_mark);
    size_t indent = MIN(strspn(text, " "), room / 2);
    text += strspn(text, " ");
    room -= indent;

    size_t head_room = cut_as(kind) == COLUMN_NAME ? room / 3 : room;
    size_t head = 0;
    const char *head_end = text;
    while (*head_end && head + width_of(head_end, head_end + 1) <= head_room)
        head += step(&head_end);
    const char *tail_start = head_end;
    size_t tail = width_of(tail_start, end);
    while (*tail_start && (head + tail > room || head_room == room || *tail_start == '.'))
        tail -= step(&tail_start);
    const char *mark = tail_start > head_end ? cut_mark : "";
    fprintf(out, "%*s%.*s%s%s", (int)indent, "", (int)(head_end - text), text, mark, tail_start);
    return indent + head + strlen(mark) + tail;
}

/* A remark on a line of its own stands under the first column of words, or as far right as fits. */
static void print_remark(FILE *out, const char *text, size_t position, size_t owed_spaces,
                         size_t indent, size_t columns)
{
    size_t width = width_of(text, strchr(text, 0));
    if (!columns || position + width <= columns) {
        fprintf(out, "%*s%s", (int)owed_spaces, "", text);
        return;
    }
    size_t room = MAX(columns, MIN_TEXT_WIDTH);
    indent = MAX(MIN(indent, room - MIN(width, room)), 2 * GUTTER);
    bool is_alone = owed_spaces == position;
    fprintf(out, "%s%*s", is_alone ? "" : "\n", (int)indent, "");
    print_cut(out, text, COLUMN_TEXT, room - indent);
}

static void print_row(FILE *out, const struct table *table, char *const *cells,
                      const size_t *widths, size_t columns)
{
    size_t position = 0;
    size_t numbers_end = 0;
    size_t owed_spaces = 0; /* printed only if something follows them */
    for (size_t column = 0; column < arrlenu(table->kinds); column++) {
        enum column_kind kind = table->kinds[column];
        if (!widths[column])
            continue;
        size_t used = 0;
        if (kind == COLUMN_NUMBER) {
            used = widths[column] - width_of(cells[column], strchr(cells[column], 0));
            owed_spaces += used;
            numbers_end = position + widths[column] + GUTTER;
        }
        if (*cells[column] && kind == COLUMN_REMARK) {
            print_remark(out, cells[column], position, owed_spaces, numbers_end + GUTTER, columns);
        } else if (*cells[column]) {
            fprintf(out, "%*s", (int)owed_spaces, "");
            owed_spaces = 0;
            used += print_cut(out, cells[column], kind, widths[column]);
        }
        owed_spaces += widths[column] - used + GUTTER;
        position += widths[column] + GUTTER;
    }
    fputc('\n', out);
}

void table_finish(struct table *table, FILE *out, size_t columns)
{
    size_t count = arrlenu(table->kinds);
    size_t *widths = memory_zeroed(count, sizeof *widths);
    fit(table, widths, columns);
    if (arrlenu(table->cells) > count)
        for (size_t at = 0; at + count <= arrlenu(table->cells); at += count)
            print_row(out, table, table->cells + at, widths, columns);
    free(widths);
    table_free(table);
}

void table_free(struct table *table)
{
    arreach (cell, table->cells)
        free(*cell);
    arrfree(table->cells);
    arrfree(table->kinds);
}

size_t terminal_columns(FILE *out)
{
    struct winsize size = {0};
    return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void paragraph_print(FILE *out, size_t columns, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);

    size_t used = 0;
    for (const char *spaces = text; *spaces;) {
        const char *word = spaces + strspn(spaces, " ");
        const char *end = word + strcspn(word, " ");
        if (columns && used > GUTTER && used + width_of(spaces, end) > columns) {
            fprintf(out, "\n%*s", GUTTER, "");
            used = GUTTER;
            spaces = word;
        }
        char *piece = memory_format("%.*s", (int)(end - spaces), spaces);
        used += print_cut(out, piece, COLUMN_NAME,
                          columns > used + MIN_TEXT_WIDTH ? columns - used : SIZE_MAX);
        free(piece);
        spaces = end;
    }
    fputc('\n', out);
    free(text);
}
