#include "output/text/markdown.h"

#include "base/containers.h"
#include "base/macros.h"

#include <string.h>

static void print_fence(FILE *out, const char *text)
{
    size_t longest = 0;
    for (const char *at = text; *at; at++)
        longest = MAX(longest, strspn(at, "`"));
    for (size_t i = 0; i <= longest; i++)
        fputc('`', out);
}

static void print_code(FILE *out, const char *text, bool is_cell)
{
    const char *padding = strchr(text, '`') ? " " : "";
    print_fence(out, text);
    fputs(padding, out);
    for (const char *at = text; *at; at++)
        fprintf(out, "%s%c", is_cell && *at == '|' ? "\\" : "", *at);
    fputs(padding, out);
    print_fence(out, text);
}

void markdown_print_literal(FILE *out, const char *text)
{
    print_code(out, text, false);
    fputc('\n', out);
}

static bool is_used(const struct table *table, size_t column)
{
    size_t count = arrlenu(table->kinds);
    for (size_t at = column + count; at < arrlenu(table->cells); at += count)
        if (*table->cells[at])
            return true;
    return false;
}

static void print_row(FILE *out, const struct table *table, char *const *cells)
{
    for (size_t column = 0; column < arrlenu(table->kinds); column++) {
        enum column_kind kind = table->kinds[column];
        if (!is_used(table, column))
            continue;
        fputs("| ", out);
        if (!cells)
            fputs(kind == COLUMN_NUMBER ? "--:" : "---", out);
        else if (cells == table->cells || kind == COLUMN_NUMBER || kind == COLUMN_LABEL ||
                 !*cells[column])
            fputs(cells[column], out);
        else
            print_code(out, cells[column], true);
        fputc(' ', out);
    }
    fputs("|\n", out);
}

void markdown_finish_table(struct table *table, FILE *out)
{
    size_t count = arrlenu(table->kinds);
    for (size_t at = 0; arrlenu(table->cells) > count && at < arrlenu(table->cells); at += count) {
        print_row(out, table, table->cells + at);
        if (at == 0)
            print_row(out, table, NULL);
    }
    table_free(table);
}
