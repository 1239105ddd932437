/* Folded stacks, for flame graph tools: "outer;inner 42", a line for each path of functions. */
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

void folded_write(FILE *out, const struct analysis *analysis, enum metric metric);
