#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

/* The differential flame graph. */
void html_write_diff(FILE *out, const struct analysis *before, const struct analysis *after);
