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
    double limit; /* or what may be added to the baseline's figure: */
    enum { LIMIT_ABSOLUTE, LIMIT_ADDED, LIMIT_ADDED_SHARE } relation;
};

/* Reads METRIC[:FUNCTION]=LIMIT. On failure there is nothing to free. */
bool budget_parse(struct budget *out, const char *text, struct error *err);
void budget_free(struct budget *budget);

/* What must be measured for the budget to mean anything; METRIC_COUNT if the totals are enough. */
enum metric budget_needs(const struct budget *budget);

const char *budget_metric_name(const struct budget *budget);

/* What to rank lines by, to explain the budget's figure. */
enum metric budget_line_metric(const struct budget *budget);

/* Whether any frame is within the budget's function; true if it has none. */
bool budget_is_in_profile(const struct budget *budget, const struct profile *profile);

/* For a function that is not in the profile: fails, as for a misspelt name, unless it is among
 * `defined`, an stb_ds array of the names that the program's symbols give. */
bool budget_check_defined(const struct budget *budget, const struct profile *profile,
                          char *const *defined, struct error *err);

struct spending {
    double value;
    double error; /* the standard error of an estimate */
    enum budget_basis basis;
    double with_callees; /* for a function: an estimate */
};

/* `whole` is the analysis of the whole profile. Fails if the profile lacks the figure. A function
 * that it lacks has spent nothing. */
bool budget_measure(struct spending *out, const struct budget *budget, const struct analysis *whole,
                    struct error *err);
