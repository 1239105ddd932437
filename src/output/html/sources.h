#pragma once

#include "analysis/analysis.h"
#include "output/source_files.h"

#include <jansson.h>

/* Adds to `data` the files under `roots` that have a cost, and returns how many. */
size_t html_add_sources(json_t *data, const struct analysis *analysis,
                        const struct source_roots *roots);
