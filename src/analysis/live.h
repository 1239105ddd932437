/* Live data over time. Its level by line, at the peak and at the end, is in groups.h. */
#pragma once

#include "analysis/analysis.h"

/* A line, outside the library, whose live words rose over several major cycles and were still
 * rising at the last. */
struct growth {
    uint64_t process;
    uint64_t frame;
    bool is_off_heap;
    uint64_t from_ns;
    uint64_t to_ns;
    double from_words;
    double to_words;
    double error_words;  /* of the difference */
    double sliced_words; /* of `to_words`, off the heap: see struct live_words */
};

/* An stb_ds array, the largest rise first. */
struct growth *live_growth(const struct analysis *analysis);

/* The same for what custom blocks hold outside the heap, in words too. */
struct growth *live_off_heap_growth(const struct analysis *analysis);

/* Whether any process has censuses enough for that. */
bool live_can_judge_growth(const struct analysis *analysis);
