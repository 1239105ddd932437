/* Costs by stack, added up over any length of time in bounded space. */
#pragma once

#include "analysis/stack_table.h"
#include "monitor/monitor.h"

/* Past this many, a stack not seen before is counted under its innermost line alone. */
enum { STACK_SUMS_MAX_STACKS = 30000 };

/* Words, promoted words, off-heap bytes, blamed GC time, CPU time and live words. */
enum { STACK_SUMS_METRICS = 6 };

/* Starts as all zeros. */
struct stack_sums {
    struct stack_sum {
        uint64_t key; /* stack */
        int64_t figures[STACK_SUMS_METRICS];
    } * rows; /* stb_ds map */
    uint64_t from_ns, to_ns;
    uint64_t cpu_samples, probes;
};

/* An analysis, made ready to be added to several sums. */
struct batch {
    struct stack_table table;
    uint64_t from_ns, to_ns;
    uint64_t cpu_samples, probes;
};

/* Leaves out live words, which are a level. Release it with stack_table_free. */
void batch_compute(struct batch *out, const struct analysis *analysis);

/* No figure ever falls, so a consumer can subtract one profile from the next. */
void stack_sums_add(struct stack_sums *sums, struct profile *profile, const struct batch *batch);

/* Adds the live words of the monitor's censuses, times `sign`. */
void stack_sums_add_live(struct stack_sums *sums, const struct monitor *monitor, int sign);

/* For a writer: the figures that have this sign, made positive. Release it with analysis_free. */
void stack_sums_analysis(struct analysis *out, const struct stack_sums *sums,
                         const struct monitor *monitor, int sign);

void stack_sums_free(struct stack_sums *sums);
