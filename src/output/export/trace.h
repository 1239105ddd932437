/* The JSON of Chrome's Trace Event Format: a span for each pause, on a track for each domain. */
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

/* Returns how many pauses have no span, because the profile kept only their totals. */
uint64_t trace_write(FILE *out, const struct analysis *analysis);
