/* Whether a profile keeps to a budget, and which lines to look at if not. */
#pragma once

#include "analysis/budget.h"
#include "analysis/diff.h"

enum verdict_outcome {
    VERDICT_OK,
    VERDICT_UNSURE, /* over a relative limit, but by no more than sampling explains */
    VERDICT_OVER,
};

/* Its strings are a profile's. */
struct culprit {
    struct group place;
    struct change change; /* `before` is NAN without a baseline */
};

struct verdict {
    char *text; /* as given to --max, made printable */
    struct budget budget;

    struct spending spending;
    bool is_absent;  /* the function is in the program, and not in the profile */
    double baseline; /* NAN without one */
    double limit;
    double error; /* the standard error of the spending less the limit */
    enum verdict_outcome outcome;

    /* stb_ds array, for one that is over: the lines that grew most, or else the largest. */
    struct culprit *culprits;
    bool have_culprits_grown;
};

/* The analyses are of whole profiles; `baseline` may be NULL unless the limit is relative. */
bool verdict_judge(struct verdict *verdict, const struct analysis *whole,
                   const struct analysis *baseline, struct error *err);
void verdict_free(struct verdict *verdict);

/* Whether the budget leaves out most of what its function causes, which is in callees. */
bool verdict_covers_little(const struct verdict *verdict);

/* The first process that gcblame started or joined and that was not seen to exit with 0; or NULL.
 */
const struct process *verdict_failed_process(const struct profile *profile);
