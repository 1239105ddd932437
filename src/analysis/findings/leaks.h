/* Memory that keeps growing: by its holder if there are heap snapshots, and else by its line.
 *
 * `bytes` is how much it grew in `ns`, and `part` the share of that which slices keep. `count` is
 * of the fibers, or of the closures whose function is `other_place`. */
#pragma once

#include "analysis/findings/finding.h"

/* What the place is. */
enum leak_variant {
    LEAK_OF_LINE, /* where it was allocated; all but the next come from a snapshot */
    LEAK_OF_SAMPLED_PERFORM,
    LEAK_OF_PERFORM, /* where dropped fibers stopped */
    LEAK_OF_VALUE,
    LEAK_OF_MODULE, /* a top-level value with no name */
    LEAK_OF_STACK,
    LEAK_OF_C_ROOT,
    LEAK_OF_FINALISER,
};

finding_detector find_growing_holders, find_growing_lines;

/* Added to the weight of what a snapshot shows, since whoever took one asked about memory. */
#define SNAPSHOT_WEIGHT 1.0
