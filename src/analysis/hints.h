/* What the figures suggest trying. */
#pragma once

#include "analysis/analysis.h"

enum { MAX_HINTS = 3 };

enum hint_kind {
    HINT_EXPLICIT,
    HINT_COMPACTION,
    HINT_OFF_HEAP,
    HINT_SHORT_LIVED,
    HINT_MARKING,
    HINT_SYNC,
    HINT_KIND_COUNT
};

struct hint {
    enum hint_kind kind;
    double share; /* of GC time; for HINT_SHORT_LIVED, of promoted words */
};

/* Fills `out`, most promising first, and returns how many: none if the GC costs little. */
size_t hints_find(struct hint out[MAX_HINTS], const struct summary *summary);

/* The share of traced words from OCaml code that was built without -g. */
double hints_unlocated_share(const struct analysis *analysis);
