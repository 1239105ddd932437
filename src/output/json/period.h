/* One line of `stat --interval --json`. */
#pragma once

#include "analysis/period_summary.h"

#include <stdio.h>

/* Lists the profile's gaps from `first_gap` on. */
void period_write_json(FILE *out, const struct period_summary *period,
                       const struct profile *profile, size_t first_gap);
