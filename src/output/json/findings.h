#pragma once

#include "analysis/analysis.h"

#include <jansson.h>

/* An object with the keys `findings` and `hints`. */
json_t *report_json_findings(const struct analysis *analysis);
