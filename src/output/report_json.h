/* The report as JSON. docs/reports.md lists the keys. */
#pragma once

#include "output/report.h"

#include <jansson.h>

/* The keys that need no stacks: times, "gc", "totals", "domains", "programs" and "events". */
json_t *report_json_summary(const struct summary *summary, const struct profile *profile);

/* Those, and all the others. */
json_t *report_json(const struct analysis *analysis, const struct report_options *options);

void report_json_write(FILE *out, const struct analysis *analysis,
                       const struct report_options *options);
