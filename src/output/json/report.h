/* The report as JSON. docs/reports.md lists the keys. */
#pragma once

#include "output/options.h"

#include <jansson.h>

/* Every key. */
json_t *report_json(const struct analysis *analysis, const struct report_options *options);

void report_json_write(FILE *out, const struct analysis *analysis,
                       const struct report_options *options);
