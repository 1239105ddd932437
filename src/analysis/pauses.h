#pragma once

#include "analysis/analysis.h"

struct long_pause {
    const struct pause *pause;
    uint64_t process;
};

/* At most `count` pauses in focus, longest first, followers left out: an stb_ds array. */
struct long_pause *pauses_longest(const struct analysis *analysis, size_t count);
