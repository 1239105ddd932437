/* One line of `stat --interval`, as text or JSON. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

/* What all processes did in one period. */
struct reading {
    uint64_t unix_ns; /* at its end, like the next two */
    uint64_t processes;
    uint64_t heap_words; /* 0 if unknown */
    struct summary summary;
    bool is_measured; /* false if no process was profiled in it */
};

void reading_write_heading(FILE *out);
void reading_write_text(FILE *out, const struct reading *reading);

/* Lists the profile's gaps from `first_gap` on. */
void reading_write_json(FILE *out, const struct reading *reading, const struct profile *profile,
                        size_t first_gap);
