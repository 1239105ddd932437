/* Turns the records of one domain's ring into rows of an interval. */
#pragma once

#include "collect/open_interval.h"
#include "collect/stack_builder.h"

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
