#include "output/table.h"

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

/* Takes one cell at a time from the widest column of that kind. Returns what is still too much. */
static size_t narrow(const struct table *table, size_t *widths, enum column_kind kind,
                     size_t min_width, size_t excess)
{
    for (; excess > 0; excess--) {
        size_t *widest = NULL;
        for (size_t column = 0; column < arrlenu(table->kinds); column++)
            if (table->kinds[column] == kind && widths[column] > (widest ? *widest : min_width))
                widest = &widths[column];
        if (!widest)
            break;
        --*widest;
    }
    return excess;
}

static void fit(const struct table *table, size_t *widths, size_t columns)
{
    size_t total = 0;
    for (size_t column = 0; column < arrlenu(table->kinds); column++) {
        widths[column] = natural_width(table, column);
        total += widths[column] ? widths[column] + (total ? GUTTER : 0) : 0;
    }
    size_t excess = columns && total > columns ? total - columns : 0;
    excess = narrow(table, widths, COLUMN_TEXT, MIN_TEXT_WIDTH, excess);
    excess = narrow(table, widths, COLUMN_NAME, MIN_NAME_WIDTH, excess);
    narrow(table, widths, COLUMN_TEXT, MIN_NAME_WIDTH / 2, excess);
}

/* Returns the cells used. Spaces that begin a name indent it, and are kept as far as they fit. */
static size_t print_cut(FILE *out, const char *text, enum column_kind kind, size_t width)
{
    const char *end = strchr(text, 0);
    size_t used = width_of(text, end);
    if (used <= width) {
        fputs(text, out);
        return used;
    }
    size_t room = width - strlen(cut_mark);
    if (kind == COLUMN_NAME) {
        size_t indent = MIN(strspn(text, " "), room / 2);
        while (used > room - indent || *text == ' ')
            used -= step(&text);
        fprintf(out, "%*s%s%s", (int)indent, "", cut_mark, text);
        return indent + used + strlen(cut_mark);
    }
    used = 0;
    for (const char *next = end = text; used + width_of(end, end + 1) <= room; end = next)
        used += step(&next);
    fprintf(out, "%.*s%s", (int)(end - text), text, cut_mark);
    return used + strlen(cut_mark);
}

static void print_row(FILE *out, const struct table *table, char *const *cells,
                      const size_t *widths)
{
    size_t owed_spaces = 0; /* printed only if something follows them */
    for (size_t column = 0; column < arrlenu(table->kinds); column++) {
        if (!widths[column])
            continue;
        size_t used = 0;
        if (table->kinds[column] == COLUMN_NUMBER) {
            used = widths[column] - width_of(cells[column], strchr(cells[column], 0));
            owed_spaces += used;
        }
        if (*cells[column]) {
            fprintf(out, "%*s", (int)owed_spaces, "");
            owed_spaces = 0;
            used += print_cut(out, cells[column], table->kinds[column], widths[column]);
        }
        owed_spaces += widths[column] - used + GUTTER;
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
            print_row(out, table, table->cells + at, widths);
    free(widths);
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
        fwrite(spaces, 1, (size_t)(end - spaces), out);
        used += width_of(spaces, end);
        spaces = end;
    }
    fputc('\n', out);
    free(text);
}
