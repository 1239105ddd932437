/* What a report is asked to show, as text or JSON. docs/reports.md describes the views. */
#pragma once

#include "analysis/analysis.h"

/* In the order of the choices of --by. */
enum report_view {
    VIEW_CALLER,
    VIEW_LINE,
    VIEW_FUNCTION,
    VIEW_MODULE,
    VIEW_STACK,
    VIEW_TRIGGER,
    VIEW_PAUSE,
    VIEW_LIVE,
    VIEW_BOXED,
    VIEW_CPU,
    VIEW_COST,
    VIEW_HOLDER,
    VIEW_COUNT
};

enum report_format { REPORT_TEXT, REPORT_JSON, REPORT_EDITOR };

/* All zeros give the default screen. */
struct report_options {
    struct selection selection;
    enum report_format format;
    enum report_view view;
    bool has_sort; /* else each view has its own order */
    enum metric sort;
    bool is_inverted; /* the call tree grows towards the callers */
    uint64_t top;     /* rows in a table; 0 for the view's default */
};

/* Fails, saying how to record it, if the analysis lacks the metric. */
bool report_check_measured(const struct analysis *analysis, enum metric metric, struct error *err);

/* Returns false. */
bool report_explain_no_snapshot(struct error *err);
