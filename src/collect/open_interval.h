#pragma once

#include "profile/interval.h"

/* An interval in the making, with what finds its rows again. One for all domains of a process. */
struct open_interval {
    struct interval rows;
    uint64_t origin_ns; /* when the recording began, on the monotonic clock */
    struct {
        uint64_t key;
        size_t value;
    } * trigger_rows, *bucket_rows, *cpu_rows, *clue_rows;
};

/* Gives up the rows, and starts again. */
struct interval open_interval_take(struct open_interval *interval);

/* From the monotonic clock to the recording's. */
uint64_t open_interval_time_ns(const struct open_interval *interval, uint64_t monotonic_ns);

/* Adds it to the pauses, the triggers and the buckets. */
void open_interval_add_pause(struct open_interval *out, const struct pause *pause);

void open_interval_add_clue(struct open_interval *out, struct clue clue);
