/* Limits on a profile's figures. docs/comparing.md lists the metrics. */
#pragma once

#include "analysis/analysis.h"

enum budget_unit { BUDGET_WORDS, BUDGET_BYTES, BUDGET_COUNT, BUDGET_NS, BUDGET_SHARE };

enum budget_basis {
    BASIS_EXACT,    /* counted: the same work gives the same figure */
    BASIS_PACED,    /* counted, but it also depends on when the collector runs */
    BASIS_ESTIMATE, /* from samples */
    BASIS_TIMED,
};

struct budget_metric;

struct budget {
    const struct budget_metric *metric;
    char *function;   /* or a module; NULL for the whole program */
    bool has_callees; /* the metric began with "total-" */
    enum budget_unit unit;
    double limit;
};

/* Reads METRIC[:FUNCTION]=LIMIT. On failure there is nothing to free. */
bool budget_parse(struct budget *out, const char *text, struct error *err);
void budget_free(struct budget *budget);

/* What must be measured for the budget to mean anything; METRIC_COUNT if the totals are enough. */
enum metric budget_needs(const struct budget *budget);

struct spending {
    double value;
    double error; /* the standard error of an estimate */
    enum budget_basis basis;
    double with_callees; /* for a function: an estimate */
};

/* `whole` is the analysis of the whole profile. Fails if the profile lacks the function or the
 * figure. */
bool budget_measure(struct spending *out, const struct budget *budget, const struct analysis *whole,
                    struct error *err);
