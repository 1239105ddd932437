/* The costs of one source file, by line. */
#pragma once

#include "analysis/groups.h"

struct margin_file {
    const char **names; /* stb_ds array: what the profile calls it, as its own strings */
    size_t line_count;
    bool is_standard; /* it is the standard library's file of that name, not the user's */
};

struct margin {
    struct cost own;
    struct cost charged; /* with the library code that the line calls */
};

struct margins {
    struct {
        uint64_t key; /* line */
        struct margin value;
    } * by_line; /* stb_ds hash map */
    struct margin sum;
    bool has_lines_past_the_end; /* they are in the sum alone */
};

/* From the groups of GROUP_BY_LINE and GROUP_BY_CALLER. */
void margins_compute(struct margins *out, const struct groups *lines, const struct groups *callers,
                     const struct margin_file *file);
void margins_free(struct margins *margins);

static inline double margin_library_words(const struct margin *margin)
{
    return cost_value(&margin->charged, METRIC_WORDS) - cost_value(&margin->own, METRIC_WORDS);
}
