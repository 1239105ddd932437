/* Growth of memory that no finding accounts for: the reason not to give an all-clear. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/memory.h"

struct unexplained_growth {
    bool exists;
    /* The last half of the recording, or the time between two snapshots. NAN where unknown. */
    struct memory_account from, to;
    bool is_of_heap;          /* the heap grew by more than resident memory did */
    double passed_heap_bytes; /* a peak between the two that accounts for the growth; else 0 */
};

bool finding_is_about_memory(const struct finding *finding);

/* Those of findings_find that are: an stb_ds array. */
struct finding *findings_about_memory(const struct analysis *analysis);

struct unexplained_growth find_unexplained_growth(const struct analysis *analysis);

/* The same, for one who has the result of findings_find. */
struct unexplained_growth find_growth_beyond(const struct analysis *analysis,
                                             const struct finding *findings);
