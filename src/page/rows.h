/* The figures of lines and functions: for tables, and for the margin of source. */
#pragma once

#include "analysis/margins.h"

/* How many there are, and the first `limit` of them. */
void page_reply_rows(const struct analysis *analysis, const struct groups *groups, size_t limit);

/* Apart from the row, as few rows are ever looked at. */
void page_reply_labels(const struct group *row);

void page_reply_margins(const struct analysis *analysis, const struct margins *margins);
