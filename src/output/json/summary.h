#pragma once

#include "analysis/summary.h"

#include <jansson.h>

/* The keys that need no stacks: times, "gc", "totals", "domains", "programs" and "events". */
json_t *report_json_summary(const struct summary *summary, const struct profile *profile);
