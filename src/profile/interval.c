#include "profile/interval.h"

#include "base/containers.h"
#include "base/macros.h"

#include <stdbool.h>

void interval_free(struct interval *interval)
{
    arrfree(interval->domains);
    arrfree(interval->sites);
    arrfree(interval->samples);
    arrfree(interval->live);
    arrfree(interval->pauses);
    arrfree(interval->triggers);
    arrfree(interval->pause_buckets);
    arrfree(interval->cpu_samples);
    arrfree(interval->events);
    arrfree(interval->causes);
    arrfree(interval->clues);
    arrfree(interval->dropped_fibers);
    arrfree(interval->snapshots);
    arrfree(interval->holders);
    arrfree(interval->held);
    arrfree(interval->later_pauses);
    *interval = (struct interval){0};
}

uint64_t pause_bucket_floor_ns(uint64_t wall_ns)
{
    enum { SIGNIFICANT_BITS = 8 };
    int dropped_bits = MAX(64 - __builtin_clzll(wall_ns | 1) - SIGNIFICANT_BITS, 0);
    return wall_ns >> dropped_bits << dropped_bits;
}

void interval_keep_pause(struct interval *interval, const struct pause *pause)
{
    if (arrlen(interval->pauses) < INTERVAL_MAX_PAUSES) {
        arrput(interval->pauses, *pause);
        return;
    }
    struct pause *contested = &interval->pauses[INTERVAL_MAX_PAUSES - INTERVAL_LONGEST_PAUSES];
    struct pause *shortest = contested;
    for (size_t i = 1; i < INTERVAL_LONGEST_PAUSES; i++)
        if (contested[i].wall_ns < shortest->wall_ns)
            shortest = &contested[i];
    if (!pause->is_follower && pause->wall_ns > shortest->wall_ns)
        *shortest = *pause;
}

/* Adds the columns of `row` from `first` on to the row of `rows` that has the same `key`. */
#define ADD_ROW(rows, row, key, first)                                                             \
    do {                                                                                           \
        ptrdiff_t at = 0;                                                                          \
        while (at < arrlen(rows) && (rows)[at].key != (row)->key)                                  \
            at++;                                                                                  \
        if (at == arrlen(rows))                                                                    \
            arrput(rows, *(row));                                                                  \
        else                                                                                       \
            add_columns(&(rows)[at], row, offsetof(__typeof__(*(row)), first), sizeof *(row));     \
    } while (0)

static void add_columns(void *sum, const void *row, size_t first_byte, size_t row_bytes)
{
    for (size_t i = first_byte / sizeof(uint64_t); i < row_bytes / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)row)[i];
}

static void add_usage(struct usage *sum, const struct usage *later)
{
    bool is_first = sum->end_ns == 0;
    if (is_first) {
        sum->process = later->process;
        sum->start_ns = later->start_ns;
    }
    sum->end_ns = later->end_ns;
    sum->cpu_ns += later->cpu_ns;
    sum->minor_collections += later->minor_collections;
    sum->major_cycles += later->major_cycles;
    sum->compactions += later->compactions;
    sum->heap_words = later->heap_words;
    sum->heap_peak_words = later->heap_peak_words;
    if (later->resident_bytes) {
        sum->resident_bytes = later->resident_bytes;
        sum->most_resident_bytes = MAX(sum->most_resident_bytes, later->most_resident_bytes);
        sum->minor_heap_words = later->minor_heap_words;
        sum->stack_bytes = later->stack_bytes;
    }
    sum->judged_promoted_words += later->judged_promoted_words;
    sum->short_lived_promoted_words += later->short_lived_promoted_words;
}

void interval_add_totals(struct interval *sum, const struct interval *later)
{
    add_usage(&sum->usage, &later->usage);
    arreach (domain, later->domains)
        ADD_ROW(sum->domains, domain, domain, minor_words);
    arreach (bucket, later->pause_buckets)
        ADD_ROW(sum->pause_buckets, bucket, floor_ns, pauses);
    arreach (event, later->events)
        ADD_ROW(sum->events, event, event, is_scaled);
    arreach (cause, later->causes)
        ADD_ROW(sum->causes, cause, cause, minor_cpu_ns);
    arreach (trigger, later->triggers) {
        struct trigger stackless = *trigger;
        stackless.stack = 0;
        ADD_ROW(sum->triggers, &stackless, reason, pauses);
    }
    arreach (pause, later->pauses)
        interval_keep_pause(sum, pause);
}
