/* Tells the libraries that a program depends on from its own code, an outermost module at a time.
 * docs/reports.md gives the rules. */
#pragma once

#include "analysis/selection.h"

/* One bool per frame; false for the standard library. The caller frees it. */
bool *dependencies_of_frames(const struct profile *profile, const struct selection *selection);
