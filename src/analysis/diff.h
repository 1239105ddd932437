/* What changed between two profiles, perhaps of different builds. See docs/comparing.md. */
#pragma once

#include "analysis/groups.h"

/* Times differ from run to run by more than their samples say, so a smaller ratio is no change. */
#define DIFF_MIN_TIME_RATIO 1.5

/* One figure in both profiles. */
struct change {
    double before;
    double after;
    double error;  /* the standard error of the difference; 0 if both are exact */
    bool is_real;  /* more than noise would give, even among this many comparisons */
    double unseen; /* if it is not real: how large it may be all the same; 0 if both are exact */
};

/* One place in both profiles. It has cost nothing in the one where it is NULL. */
struct diff_row {
    const struct group *before;
    const struct group *after;
    struct change change; /* of `self`, in the metric that was asked for */
};

struct diff {
    struct diff_row *rows; /* stb_ds array: the real changes, largest first, then the others */
    size_t real_count;
    double unseen; /* the largest change that a place may have had, and not be among those */
    bool is_sure;  /* that is too small a part of the whole to matter */
    struct groups before, after; /* private */
};

/* Both analyses must measure `metric`, and outlive the result. Lines that moved are matched.
 * `grouping` is by caller, line, function or module. */
void diff_compute(struct diff *out, const struct analysis *before, const struct analysis *after,
                  enum grouping grouping, enum metric metric);
void diff_free(struct diff *diff);

/* The same row in another metric. */
struct change diff_change(const struct diff *diff, const struct diff_row *row, enum metric metric);

/* The row's place in the later profile, if it has one there. */
static inline const struct group *diff_place(const struct diff_row *row)
{
    return row->after ? row->after : row->before;
}

/* Both call trees as one, for a differential flame graph. Every figure is an estimate. */
struct diff_node {
    char *name;
    size_t depth; /* 0 for a root */
    struct change self;
    struct change total; /* includes the callees that were too small to get a node */
};

/* An stb_ds array in which each node is followed by its callees, the largest first. It leaves out
 * the nodes that have less than `min_share` of the larger tree's total in both profiles.
 * A function that calls itself is one node. */
struct diff_node *diff_tree_compute(const struct analysis *before, const struct analysis *after,
                                    enum metric metric, double min_share);
void diff_tree_free(struct diff_node *nodes);
