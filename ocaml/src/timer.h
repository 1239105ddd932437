/* Adds up the time that threads spend in the collector. Nothing here locks, allocates or calls
 * OCaml. Every name has the library's prefix, as it ends up in the user's executable. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In the order of Gcblame.phases. */
enum phase {
    PHASE_MINOR,
    PHASE_MARK,
    PHASE_SWEEP,
    PHASE_COMPACT,
    PHASE_SYNC,
    PHASE_OTHER,
    PHASE_COUNT
};

/* Each doubling of a pause's length, from 256 ns to over 4 minutes, is cut into 8 buckets. That is
 * few enough for a copy to fit in the minor heap, so that reading it does not pace the major GC. */
enum { PAUSE_BUCKETS = 240 };

struct timer_totals {
    uint64_t process_cpu_ns;
    uint64_t phase_cpu_ns[PHASE_COUNT];
    uint64_t longest_pause_ns;
    uint64_t pauses[PAUSE_BUCKETS];
};

void gcblame_timer_start(void);

/* Phases nest, and time goes to the innermost. The outermost pair of calls makes a pause. */
void gcblame_timer_enter(enum phase phase);
void gcblame_timer_leave(void);
bool gcblame_timer_is_inside(void);

/* The innermost phase becomes `phase`: from now on, or since it last became the innermost. */
void gcblame_timer_switch(enum phase phase);
void gcblame_timer_relabel(enum phase phase);

/* A pause counts only if claimed, since a domain may just be taking part in another's. */
void gcblame_timer_claim_pause(void);

/* The collector will be entered again before the program resumes, so the pause goes on. */
void gcblame_timer_prolong_pause(void);

/* Books as `phase` all that this thread has done since it last left the collector. */
void gcblame_timer_book_gap(enum phase phase);

/* Like the runtime's counters, the totals of a forked child go on from its parent's. */
void gcblame_timer_read(struct timer_totals *totals);

/* The middle of a bucket. */
uint64_t gcblame_timer_bucket_ns(unsigned bucket);
