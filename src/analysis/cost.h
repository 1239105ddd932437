/* Everything that can be charged to a stack, a line or a function. */
#pragma once

#include "profile/rows.h"

enum { WORD_BYTES = 8 };

enum metric {
    /* These have a sampling variance. */
    METRIC_MINOR_WORDS,
    METRIC_DIRECT_WORDS,
    METRIC_OFF_HEAP_BYTES,
    METRIC_PROMOTED_WORDS,
    METRIC_BOXED_FLOAT_WORDS,
    METRIC_BOXED_INT_WORDS,
    METRIC_LIVE_WORDS,          /* at each process's last census */
    METRIC_PEAK_LIVE_WORDS,     /* at each process's largest census */
    METRIC_OFF_HEAP_LIVE_BYTES, /* at each process's last census */
    METRIC_GC_NS,               /* blamed: see docs/blame.md */
    METRIC_CPU,                 /* CPU samples: nanoseconds, or the session's cpu_event */
    METRIC_OWN_CPU,             /* those of them outside the collector and the agent */
    METRIC_SAMPLED_COUNT,

    /* These are counted. */
    METRIC_SAMPLES = METRIC_SAMPLED_COUNT, /* allocation samples */
    METRIC_EXPLICIT_GC_NS,                 /* the part of METRIC_GC_NS for Gc.compact and such */
    METRIC_TRIGGERED_GC_NS,                /* GC CPU time that began while this was running */
    METRIC_MINOR_COLLECTIONS,              /* likewise */
    METRIC_MAJOR_SLICES,
    METRIC_STORED_COUNT,

    /* These are sums of the others: read them with cost_value. */
    METRIC_WORDS = METRIC_STORED_COUNT, /* minor and direct */
    METRIC_BOXED_WORDS,                 /* floats and integers */
    METRIC_TRUE_COST_NS,                /* own CPU and blamed GC time */
    METRIC_COUNT
};

/* What GC time is blamed for. These add up to METRIC_GC_NS. */
enum charge {
    CHARGE_YOUNG_WORDS, /* they make minor collections come */
    CHARGE_PROMOTION,
    CHARGE_DIRECT,
    CHARGE_OFF_HEAP,
    CHARGE_FORCED_MINOR,
    CHARGE_EXPLICIT,
    CHARGE_COMPACTION,
    CHARGE_DEEP_STACK,
    CHARGE_GLOBAL_ROOTS,
    CHARGE_REMEMBERED_SET,
    CHARGE_EPHEMERONS,
    CHARGE_COUNT
};

/* What saving.h needs to know besides. */
enum lever {
    LEVER_WORD_PACED_NS,     /* its blame for marking that words paced */
    LEVER_OFF_HEAP_PACED_NS, /* that off-heap memory paced */
    LEVER_EXPLICIT_CYCLE_NS, /* that it asked for */
    LEVER_PER_COLLECTION_NS, /* its blame that would fall with the number of minor collections */
    LEVER_MARKING_NS,        /* timed marking of its blocks */
    LEVER_HELD_WORDS,        /* its live words, added up over censuses */
    LEVER_FINALISED_WORDS,   /* of the young blocks that it gave to Gc.finalise */
    LEVER_COUNT
};

struct cost {
    double value[METRIC_STORED_COUNT];
    double variance[METRIC_SAMPLED_COUNT]; /* 0 for a figure that is exact */
    float charged_ns[CHARGE_COUNT];
    float levers[LEVER_COUNT];
};

double cost_value(const struct cost *cost, enum metric metric);
double cost_variance(const struct cost *cost, enum metric metric);

/* Of sampling alone: it says nothing of how well the blame model fits. */
double cost_standard_error(const struct cost *cost, enum metric metric);

/* Adds to the blame. */
void cost_charge(struct cost *cost, enum charge charge, double ns);

enum charge cost_main_charge(const struct cost *cost);

void cost_add(struct cost *sum, const struct cost *part);

/* The collections and the GC time that began there, with no blame. */
struct cost cost_of_trigger(const struct trigger *trigger);

/* Stacks are sampled, but sites are counted. This is what a site really allocated, less what its
 * samples put on stacks: add it to the site's stacks to make their words exact. It can be negative,
 * and so can its variances. */
struct site_correction {
    uint64_t site; /* stack */
    struct cost cost;
};
