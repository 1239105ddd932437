/* A page that needs nothing but a browser. docs/html.md describes it, and web/src/data.ts the data
 * that it holds. */
#pragma once

#include "analysis/analysis.h"
#include "output/source_files.h"

#include <stdio.h>

/* Holds the profile, which was read from `path`, and the source files that it finds under `roots`.
 * Returns how many of those. */
size_t html_write_report(FILE *out, const char *path, const struct analysis *analysis,
                         const struct source_roots *roots);
