/* Text in aligned columns. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* What becomes of a column when the table is too wide. */
enum column_kind {
    COLUMN_NUMBER, /* aligned right, and never cut */
    COLUMN_LABEL,  /* never cut */
    COLUMN_PATH,   /* loses its directories first of all, and is then cut as a name is */
    COLUMN_NAME,   /* cut in the middle */
    COLUMN_TEXT,   /* cut at its end, before any name is */
    COLUMN_REMARK, /* the last column only: a cell that does not fit goes on a line of its own */
};

/* Starts as all zeros. */
struct table {
    enum column_kind *kinds;
    char **cells; /* the headings, then row after row */
};

/* Columns come before the first cell. One whose cells are all empty is not printed. */
void table_add_column(struct table *table, enum column_kind kind, const char *heading);

/* Adds the next cell, which must be printable UTF-8. */
void table_add(struct table *table, const char *text);
void table_add_format(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints the table within `columns`, or uncut for 0, and frees it. */
void table_finish(struct table *table, FILE *out, size_t columns);
void table_free(struct table *table);

/* The width of the terminal that `out` is, or 0 if it is none. */
size_t terminal_columns(FILE *out);

/* Prints a sentence and a newline, broken between words to fit `columns` unless that is 0. A word
 * that is wider still is cut as a name is. */
void paragraph_print(FILE *out, size_t columns, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
