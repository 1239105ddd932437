#pragma once

#include "analysis/summary.h"

/* What all processes did in one period of `stat --interval`. */
struct period_summary {
    uint64_t unix_ns; /* at its end, like the next two */
    uint64_t processes;
    uint64_t heap_words; /* 0 if unknown */
    struct summary summary;
    uint64_t words_wall_ns; /* its own length, and that of any unread periods just before it */
    bool is_measured;       /* false if no process was profiled in it */
};

/* Each is NAN unless it was measured. */
double period_figure(const struct period_summary *period, uint64_t figure);
double period_wall_ns(const struct period_summary *period);
double period_words_wall_ns(const struct period_summary *period);
double period_heap_words(const struct period_summary *period);
