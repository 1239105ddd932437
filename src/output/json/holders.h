#pragma once

#include "output/options.h"

#include <jansson.h>

/* The keys "snapshot" and "holders", which are null without a heap snapshot. */
json_t *report_json_holders(const struct analysis *analysis, const struct report_options *options);
