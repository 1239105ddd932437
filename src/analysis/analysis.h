/* What every view is made from: the totals of a selection, and its costs by stack and by site.
 * groups.h adds these up by line, caller, function or module, and call_tree.h as a tree. */
#pragma once

#include "analysis/blame.h"
#include "base/error.h"

/* What happened with exactly this stack: callees are not included. */
struct stack_cost {
    uint64_t stack; /* never 0 */
    struct cost cost;
};

struct analysis {
    const struct profile *profile; /* borrowed, as are the selection's pointers */
    struct selection selection;
    struct summary summary;

    /* stb_ds arrays. */
    const struct interval **intervals; /* see selection_intervals */
    struct stack_cost *stacks;         /* those that have a cost and are in focus, in no order */
    struct site_correction *sites;

    struct cost whole;     /* of all stacks, in focus or not */
    struct cost focused;   /* of `stacks` */
    double unblamed_gc_ns; /* GC time that is on no stack */
    struct cycle_work cycle_work;
    uint64_t main_process;   /* the one with most GC time */
    bool *is_stack_in_focus; /* one per stack; NULL unless the focus is a function or a module */
};

/* Takes time linear in the selected rows, and in the number of stacks if there is a focus or a CPU
 * sample. Fails only if the focus matches nothing or the time range holds nothing. */
bool analysis_run(struct analysis *out, const struct profile *profile,
                  const struct selection *selection, struct error *err);

void analysis_free(struct analysis *analysis);

bool analysis_is_in_focus(const struct analysis *analysis, uint64_t stack);

/* False if the recording could not know the metric: show null or nothing, never 0. */
bool analysis_measures(const struct analysis *analysis, enum metric metric);

/* What a share of the metric is a share of: all GC time, blamed or not; all words, traced
 * or not. */
double analysis_whole(const struct analysis *analysis, enum metric metric);

/* From 0 to 1; NAN if the metric was not measured or its whole is 0. */
double analysis_share(const struct analysis *analysis, const struct cost *cost, enum metric metric);
double analysis_share_error(const struct analysis *analysis, const struct cost *cost,
                            enum metric metric);

/* Whether an estimate rests on too few samples to go by, and is large enough for that to matter. */
bool analysis_is_unsure(const struct analysis *analysis, const struct cost *cost,
                        enum metric metric);

/* A --sample-words that would give about ten times as many samples. */
uint64_t analysis_denser_sample_words(const struct analysis *analysis);
