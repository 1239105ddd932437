#pragma once

#include "profile/profile.h"

/* The part of a profile to analyse. All zeros select the whole of it. */
struct selection {
    /* An interval is selected if its middle is at or after `from_ns` and before `to_ns`. */
    uint64_t from_ns;
    uint64_t to_ns; /* 0 for no limit */

    /* A program, by its path or file name: only its processes count. Otherwise a function or a
     * module (see name_is_within): only the stacks that pass through it count. Or NULL. */
    const char *focus;

    /* stb_ds array of patterns for what is library besides the standard one: see frame_is_library.
     */
    const char **libraries;
    const char **own; /* likewise, for what is no dependency after all: see dependencies.h */

    /* If not NULL, these stand in for the profile's own intervals: for live views. */
    const struct interval *intervals;
    size_t interval_count;
};

/* Whether the focus names a program of this profile, rather than a function or a module. */
bool selection_names_program(const struct selection *selection, const struct profile *profile);

/* One bool per process: all but those of other programs than the focus. The caller frees it. */
bool *selection_processes(const struct selection *selection, const struct profile *profile);

/* The selected intervals, process by process and then in time order: an stb_ds array. */
const struct interval **selection_intervals(const struct selection *selection,
                                            const struct profile *profile);

/* Likewise those that hold a heap snapshot, which selection_intervals leaves out. */
const struct interval **selection_snapshots(const struct selection *selection,
                                            const struct profile *profile);

/* Whether no time is left out. */
bool selection_is_whole(const struct selection *selection, const struct profile *profile);

/* How many of the selected `intervals`, from `first` on, are of the same process. */
size_t intervals_of_process(const struct interval *const *intervals, size_t first);
