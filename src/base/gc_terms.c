#include "base/gc_terms.h"

const char *gc_phase_name(enum gc_phase phase)
{
    static const char *const names[PHASE_COUNT] = {"minor",   "mark", "sweep",
                                                   "compact", "sync", "other"};
    return names[phase];
}

const char *gc_reason_name(enum gc_reason reason)
{
    static const char *const names[REASON_COUNT] = {
        [REASON_HEAP_FULL] = "heap full",
        [REASON_PACED] = "major heap growth",
        [REASON_EXPLICIT] = "explicit call",
        [REASON_OFF_HEAP] = "off-heap pressure",
        [REASON_REMEMBERED_SET] = "remembered set",
        [REASON_CYCLE_START] = "new major cycle",
        [REASON_OTHER_DOMAIN] = "another domain",
        [REASON_RUNTIME] = "runtime request",
        [REASON_COMPACTION] = "automatic compaction",
    };
    return names[reason];
}

const char *gc_cause_name(enum gc_cause cause)
{
    static const char *const names[CAUSE_COUNT] = {"stacks", "global_roots", "remembered_set",
                                                   "ephemerons", "gc_stat"};
    return names[cause];
}
