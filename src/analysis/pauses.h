#pragma once

#include "analysis/analysis.h"

struct long_pause {
    const struct pause *pause;
    uint64_t process;
    size_t position; /* of its interval in the analysis */
};

/* At most `count` pauses in focus, longest first, followers left out: an stb_ds array. */
struct long_pause *pauses_longest(const struct analysis *analysis, size_t count);

/* Those that are going on when the selected range ends, if the interval at `position` is the last
 * of its process; else none. A borrowed stb_ds array. */
const struct pause *pauses_ending_later(const struct analysis *analysis, size_t position);

/* The one that took most of it. */
enum gc_phase pause_main_phase(const struct pause *pause);
