#pragma once

#include "profile/heap_rows.h"
#include "profile/rows.h"

#include <stddef.h>

/* An interval keeps at most this many pauses one by one, its longest among them. */
enum { INTERVAL_MAX_PAUSES = 4096, INTERVAL_LONGEST_PAUSES = 32 };

/* The pauses that are going on at some moment, as far as they have got. */
struct open_pauses {
    uint64_t stopped_ns; /* of domain 0 */
    uint64_t phase_cpu_ns[PHASE_COUNT];
};

/* What one process did between two moments. Every pointer is an stb_ds array that it owns. */
struct interval {
    struct usage usage;
    struct domain_usage *domains;
    struct site_words *sites;
    struct sample *samples;
    struct live_words *live; /* a whole snapshot, not a change, if usage.census_ns is set */
    struct pause *pauses;
    struct trigger *triggers;
    struct pause_bucket *pause_buckets;
    struct cpu_samples *cpu_samples;
    struct event_count *events;
    struct cause_usage *causes;
    struct clue *clues;
    struct dropped_fibers *dropped_fibers;

    /* An interval with a snapshot has just one, no length, and no other rows than these. */
    struct heap_snapshot *snapshots;
    struct holder *holders;
    struct held *held;

    /* These are not saved. */
    struct pause *later_pauses; /* that cover its end: see analysis/spread.h */
    struct open_pauses open;    /* at its end, for live views; in none of the above */
};

void interval_free(struct interval *interval);

/* Pauses that share a bucket differ by less than 1 part in 128. */
uint64_t pause_bucket_floor_ns(uint64_t wall_ns);

/* Adds a pause to `pauses` alone. Once they are at the limit, it replaces a shorter one or is
 * dropped. */
void interval_keep_pause(struct interval *interval, const struct pause *pause);

/* Adds the totals of `later`, of the same process, to `sum`, which stays bounded in size: usage,
 * domains, pause buckets, events, causes, triggers without their stacks, and the pauses that fit.
 */
void interval_add_totals(struct interval *sum, const struct interval *later);
