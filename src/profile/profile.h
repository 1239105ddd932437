#pragma once

#include "profile/interval.h"

#include <stdbool.h>

/* A recording in memory. Every pointer is an stb_ds array that it owns. Index 0 of `strings`,
 * `frames` and `stacks` is a placeholder that means "none"; string 0 is empty. */
struct profile {
    struct session session;
    char **strings; /* all made by text_printable, so safe on a terminal and in JSON */
    struct frame *frames;
    struct stack *stacks;
    struct process *processes;
    struct gap *gaps;
    struct interval *intervals; /* in the order they ended */

    struct profile_index *index; /* private: finds what is already there */
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/* Each returns the index of an equal entry, adding one if need be. */
uint64_t profile_intern_string(struct profile *profile, const char *text);
uint64_t profile_intern_frame(struct profile *profile, struct frame frame);
uint64_t profile_intern_stack(struct profile *profile, uint64_t frame, uint64_t caller);

/* Like profile_intern_stack, but returns 0 rather than add one. */
uint64_t profile_find_stack(struct profile *profile, uint64_t frame, uint64_t caller);

/* Adds a gap, unless the same sentence is there. */
void profile_add_gap(struct profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds `interval` to the one interval that `profile` keeps for its process: see
 * interval_add_totals. For a recording of any length that needs no timeline. */
void profile_add_totals(struct profile *profile, const struct interval *interval);

static inline const struct frame *profile_top_frame(const struct profile *profile, uint64_t stack)
{
    return &profile->frames[profile->stacks[stack].frame];
}
