/* Asks every detector, and ranks what they find. */
#pragma once

#include "analysis/findings/finding.h"

/* As many as a first screen shows. */
enum { MAX_SHOWN_FINDINGS = 3 };

/* An stb_ds array, the largest first. NULL for a healthy program. */
struct finding *findings_find(const struct analysis *analysis);

/* The same, for one who has the groups of GROUP_BY_CALLER, the most GC time first. */
struct finding *findings_find_among(const struct analysis *analysis, const struct groups *callers);
