/* Matches the rows of two builds' profiles, without the source. Rows come in stb_ds arrays, sorted
 * by alignment_order. */
#pragma once

#include "analysis/groups.h"

/* For qsort: by function, file and line. */
int alignment_order(const void *left, const void *right);

/* The row of `rows` that is at the same place as `row`, or NULL. */
const struct group *alignment_look_up(const struct group *rows, const struct group *row);

/* For each row of `before`, the same one in `after`, or NULL. The caller frees the result. */
const struct group **alignment_of(const struct group *before, const struct group *after,
                                  bool are_lines);

/* Likewise for rows by caller. Those rest on samples, so the exact rows by line come first. */
const struct group **alignment_of_callers(const struct group *before, const struct group *after,
                                          const struct group *lines_before,
                                          const struct group *lines_after);
