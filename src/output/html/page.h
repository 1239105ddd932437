/* A page's data, and the HTML around it. */
#pragma once

#include "analysis/analysis.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

struct html_page {
    json_t *data;  /* an object */
    uint8_t *pack; /* from pack_write, for a page that runs the analysis; or NULL */
    struct {
        char *key;
        uint32_t value;
    } * strings;
};

void html_page_init(struct html_page *page, const char *kind);

/* Writes the page and frees it. */
void html_page_finish(struct html_page *page, FILE *out);

/* The index of `text` in the data's "strings"; 0 for NULL or "". */
uint32_t html_string(struct html_page *page, const char *text);

/* Adds a table to `parent`, and returns it: an object with an array of whole numbers for each of
 * the space-separated `columns`. Columns compress better than rows, and parse faster. */
json_t *html_table(json_t *parent, const char *name, const char *columns);

/* Takes a value for each column, and returns the row's index. */
uint32_t html_add_values(json_t *table, const double *values);
#define html_add_row(table, ...) html_add_values(table, (const double[]){__VA_ARGS__})

/* Adds the command, the CPU event and the focus to `object`. */
void html_describe(json_t *object, const struct analysis *analysis);
