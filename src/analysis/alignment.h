/* Matches the lines of one function in two builds, without the source. */
#pragma once

#include "analysis/groups.h"

/* `before` and `after` are sorted by line. Sets `partners[i]` to the row of `after` that is the
 * line `before[i]`, or to NULL. */
void alignment_find(const struct group **partners, const struct group *before, size_t before_count,
                    const struct group *after, size_t after_count);
