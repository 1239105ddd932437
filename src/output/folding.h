#pragma once

#include "analysis/analysis.h"

/* A sentence that names the dependencies that are charged to their callers, and how to undo that.
 * NULL if there are none; else the caller frees it. */
char *folding_note(const struct analysis *analysis);
