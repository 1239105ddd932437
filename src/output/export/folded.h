/* Folded stacks, for flame graph tools: "outer;inner 42", a line for each path of functions. */
#pragma once

#include "analysis/analysis.h"
#include "output/export/holder_tree.h"

#include <stdio.h>

void folded_write(FILE *out, const struct analysis *analysis, enum metric metric);

/* In bytes, on and off the heap together. */
void folded_write_holders(FILE *out, const struct holder_frame *frames);
