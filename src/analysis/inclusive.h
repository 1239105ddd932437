#pragma once

#include "analysis/groups.h"

/* Sets each row's `total` to the costs of all the stacks that have a frame of that row, counting a
 * stack once however many it has. `row_of_frame` has an entry for each frame. */
void inclusive_totals(struct group *rows, const uint32_t *row_of_frame,
                      const struct analysis *analysis);
