/* GC time that something other than the words allocated brings on. In each finding, `count` is the
 * number of collections or pauses, and `ns` the longest if it stands out. */
#pragma once

#include "analysis/findings/finding.h"

enum {
    CAUSE_PLAIN,
    EXPLICIT_GC_STAT,
    FORCED_BY_ARRAY,
    COMPACTION_CALLED_OFF,
    PRESSURE_BY_RATIO, /* caml_alloc_custom; else `bytes` were declared */
    WEAK_PROMOTES,     /* `part` of the promoted words */
    STACKS_OF_OTHERS,  /* not the running one: `part` is the minor heap's words */
    EPHEMERONS_STALL,  /* `count` cycles finished, and the heap reached `bytes` */
};

/* For a deep stack, `bytes` is its mean depth. For the remembered set, `part` is its mean length.
 */
finding_detector find_other_causes;
