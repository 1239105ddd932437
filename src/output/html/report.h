/* A page that needs nothing but a browser. docs/html.md describes it, and web/src/data.ts the data
 * that it holds. */
#pragma once

#include "analysis/analysis.h"
#include "output/source_files.h"

#include <stdio.h>

/* Holds the source files that it finds under `roots`, and no others. Returns how many. */
size_t html_write_report(FILE *out, const struct analysis *analysis,
                         const struct source_roots *roots);
