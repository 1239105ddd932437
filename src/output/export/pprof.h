/* A gzipped pprof profile. docs/exports.md lists the sample types. */
#pragma once

#include "analysis/analysis.h"
#include "output/export/holder_tree.h"

#include <stdio.h>

/* All zeros give every sample type that was measured, and no command line. */
struct pprof_options {
    /* The sample types, measured or not, with the default first. Each is one of METRIC_GC_NS
     * (gc_time), METRIC_WORDS (alloc_space), METRIC_DIRECT_WORDS, METRIC_PROMOTED_WORDS,
     * METRIC_LIVE_WORDS (inuse_space), METRIC_PEAK_LIVE_WORDS, METRIC_BOXED_WORDS,
     * METRIC_OFF_HEAP_BYTES, METRIC_MINOR_COLLECTIONS and METRIC_CPU (cpu), at most once. */
    const enum metric *metrics;
    size_t metric_count;
    bool has_command;             /* as a comment; a command line can hold secrets */
    const struct analysis *minus; /* of the same profile, written as negative samples; or NULL */

    /* For a live profile, which a collector files by its time; else 0. A running total is dated by
     * its end, and has no duration, or it would be taken for what that time added. */
    uint64_t ended_unix_ns;
    bool is_running_total;
};

/* A failure to write is left in ferror(out). */
void pprof_write(FILE *out, const struct analysis *analysis, const struct pprof_options *options);
void pprof_write_holders(FILE *out, const struct profile *profile, const struct interval *snapshot,
                         const struct holder_frame *frames);
