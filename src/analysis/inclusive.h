#pragma once

#include "analysis/analysis.h"

/* For each of `row_count` rows, the costs of all the stacks that have a frame of that row, counting
 * a stack once however many it has. `row_of_frame` has an entry for each frame. The caller frees
 * the result. */
struct cost *inclusive_costs(size_t row_count, const uint32_t *row_of_frame,
                             const struct analysis *analysis);
