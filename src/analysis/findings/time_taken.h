/* When GC time is worth a finding. */
#pragma once

#include "analysis/findings/finding.h"

bool time_can_be_measured(double ns);

bool time_is_much_of_gc(const struct analysis *analysis, double gc_ns);

/* Whether removing so much GC time would make a difference that can be measured. */
bool time_is_worth_saving(const struct analysis *analysis, double gc_ns);

/* With its weight and its share. `row` is its place, or NULL. */
struct finding finding_of_time(const struct analysis *analysis, enum finding_kind kind,
                               double gc_ns, const struct group *row);
