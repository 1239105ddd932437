/* The Callgrind format, version 1, for KCachegrind and callgrind_annotate. */
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

/* One event for each of `metrics`: see metrics.h. */
void callgrind_write(FILE *out, const struct analysis *analysis, const enum metric *metrics,
                     size_t metric_count);
