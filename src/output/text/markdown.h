/* GitHub's Markdown, for text that is not ours. Each takes printable text. */
#pragma once

#include "output/text/table.h"

/* A paragraph, shown letter for letter. */
void markdown_print_literal(FILE *out, const char *text);

/* As table_finish. Numbers and labels must be gcblame's own; other cells are shown as code, so that
 * a name makes no markup, link or mention. */
void markdown_finish_table(struct table *table, FILE *out);
