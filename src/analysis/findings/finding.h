/* One thing that is wrong with the program: a cause that was measured, and the line to change. */
#pragma once

#include "analysis/groups.h"

enum finding_kind {
    FINDING_PROMOTION,
    FINDING_DIRECT_MAJOR,
    FINDING_BOXING,
    FINDING_OFF_HEAP_PRESSURE,
    FINDING_FORCED_MINOR,
    FINDING_EXPLICIT,
    FINDING_COMPACTION,
    FINDING_DEEP_STACK,
    FINDING_GLOBAL_ROOTS,
    FINDING_REMEMBERED_SET,
    FINDING_EPHEMERONS,
    FINDING_WEAK,
    FINDING_SYNC,
    FINDING_FINALISERS,
    FINDING_FREE_LIST,
    FINDING_SETTING,
    FINDING_SPREAD,

    FINDING_LEAK,
    FINDING_OFF_HEAP_LEAK,
    FINDING_FIBER_LEAK,
    FINDING_FRAGMENTATION,
    FINDING_KIND_COUNT
};

/* The strings are the profile's. */
struct finding_place {
    const char *function; /* NULL if there is no place */
    const char *file;     /* NULL if unknown, and so is the line */
    uint64_t line;
    const char *via; /* the library function that the line calls, or NULL */
};

struct finding {
    enum finding_kind kind;
    int variant; /* tells the mechanisms of one kind apart; its detector's header names them */
    struct finding_place place;

    /* What ranks it, from 0 to 1: the share that it takes of CPU time, or of memory. */
    double weight;
    double gc_share;         /* 0 if it is not about GC time */
    double would_save_share; /* of GC time; 0 if unknown */

    /* The evidence. Its detector's header says what each is. */
    double count, bytes, ns, part;
    struct finding_place other_place;
};

/* What the detectors read. */
struct evidence {
    const struct analysis *analysis;
    struct groups callers; /* GROUP_BY_CALLER, the most GC time first */
};

/* Appends to `found`, an stb_ds array, only what is large enough to act on. */
typedef void finding_detector(struct finding **found, const struct evidence *evidence);

static inline struct finding_place finding_place_of_row(const struct group *row)
{
    return row ? (struct finding_place){row->name, row->file, row->line, row->via}
               : (struct finding_place){0};
}
