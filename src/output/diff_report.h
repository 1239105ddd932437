/* The comparison of two profiles, as text or JSON. docs/comparing.md describes both. */
#pragma once

#include "analysis/diff.h"

struct diff_side {
    const char *name; /* printable */
    const struct analysis *analysis;
};

struct diff_report {
    struct diff_side before, after;
    enum metric metric; /* if either side lacks it, only totals are compared */
    bool has_grouping;  /* else by caller, or by line if that shows no change */
    enum grouping grouping;
    size_t top;
};

static inline bool diff_report_has_places(const struct diff_report *report)
{
    return analysis_measures(report->before.analysis, report->metric) &&
           analysis_measures(report->after.analysis, report->metric);
}
