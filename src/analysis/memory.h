/* Where a process's resident memory is. See docs/memory.md. */
#pragma once

#include "analysis/selection.h"

/* At one moment. NAN stands for what was not measured, which is then within `other_bytes`. */
struct memory_account {
    uint64_t process, at_ns;
    double resident_bytes;

    /* These add up to it. */
    double major_heap_bytes, minor_heap_bytes, off_heap_live_bytes, stack_bytes, other_bytes;
    double untouched_bytes; /* to take away: at least so much of the above is not resident */

    double live_bytes; /* within the major heap; for a snapshot, within both */

    /* At most so much of `other_bytes` is pages that the heap has emptied, and that are kept. */
    double emptied_bytes;

    /* Without a snapshot, what is live is an estimate as of the last major cycle. */
    bool is_snapshot;
    bool has_outgrown_census; /* the heap is far larger than when that cycle began */
    double live_error_bytes, off_heap_error_bytes;
    bool lacks_older_blocks; /* than the attach or fork: off-heap is a lower bound, and live NAN */
};

/* What a census adds up to. */
struct live_level {
    bool is_known;
    double bytes, error_bytes, off_heap_bytes, off_heap_error_bytes;
};

struct live_level memory_live_level(const struct interval *census);

struct memory_account memory_at(const struct profile *profile, const struct usage *usage,
                                struct live_level live);
struct memory_account memory_of_snapshot(const struct interval *snapshot);

/* One for the end of each of `intervals`, which are as selection_intervals gives: an stb_ds array.
 */
struct memory_account *memory_accounts(const struct profile *profile,
                                       const struct interval *const *intervals);

/* For several processes. A figure is unknown only if it is in all. */
struct memory_account memory_unknown(void);
void memory_add(struct memory_account *sum, const struct memory_account *part);

/* Of the selected process with most memory. Its accounts are all NAN if there is none. */
struct memory_summary {
    struct memory_account first, halfway, last;
    struct memory_account fullest;
    double peak_bytes; /* more than `fullest` if that fell between two readings */
};

struct memory_summary memory_summarise(const struct profile *profile,
                                       const struct interval *const *intervals);
