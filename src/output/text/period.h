/* One line of `stat --interval`. */
#pragma once

#include "analysis/period_summary.h"

#include <stdio.h>

void period_write_heading(FILE *out);
void period_write_text(FILE *out, const struct period_summary *period);
