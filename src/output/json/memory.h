#pragma once

#include "analysis/analysis.h"
#include "analysis/memory.h"

#include <jansson.h>

json_t *json_memory_account(const struct memory_account *account);

/* An object with the keys `memory`, `growing` and `growing_off_heap`. */
json_t *report_json_memory(const struct analysis *analysis);
