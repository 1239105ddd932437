/* When GC time is worth a finding. */
#pragma once

#include "analysis/findings/finding.h"

/* Whether removing so much GC time would make a difference that can be measured. */
bool time_is_worth_saving(const struct analysis *analysis, double gc_ns);

/* With its weight and its share. `row` is its place, or NULL. */
struct finding finding_of_time(const struct analysis *analysis, enum finding_kind kind,
                               double gc_ns, const struct group *row);

/* The line with most of `metric`, or NULL if none has any. */
const struct group *line_with_most(const struct evidence *evidence, enum metric metric);
