/* Turns the records of one domain's ring into rows of an interval. */
#pragma once

#include "record/stack_builder.h"

/* An interval in the making, with what finds its rows again. One for all domains of a process. */
struct open_interval {
    struct interval rows;
    uint64_t origin_ns; /* when the recording began, on the monotonic clock */
    struct {
        uint64_t key;
        size_t value;
    } * trigger_rows, *bucket_rows, *cpu_rows;
};

/* Gives up the rows, and starts again. */
struct interval open_interval_take(struct open_interval *interval);

struct watched_sample {
    struct sample sample;
    bool is_awaiting_fate;
};

struct ring_reader {
    uint32_t domain;
    struct stack_history history;
    struct watched_sample *watched; /* stb_ds array, by watch */
    struct live_words *live;        /* stb_ds array: the last census, a row per sample */
};

/* `bytes` is a private copy, aligned to 4, and may be anything. Returns false at the first record
 * that makes no sense. */
bool ring_reader_read(struct ring_reader *reader, struct stack_builder *builder,
                      const uint8_t *bytes, size_t size, struct open_interval *out);

/* Adds the samples whose fate will now never be known. */
void ring_reader_flush(struct ring_reader *reader, struct interval *out);

void ring_reader_free(struct ring_reader *reader);
