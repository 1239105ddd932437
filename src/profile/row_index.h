/* Finds equal rows in a table whose row 0 is a placeholder. Frames and stacks come by the hundred
 * thousand, so unlike a map from stb_ds it does not copy them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct row_slot {
    uint32_t position, hash; /* the hash saves a look at the row, which is seldom in cache */
};

struct row_index {
    struct row_slot *slots; /* open-addressed; the owner frees it */
    size_t slot_count, row_count;
};

struct row_table {
    const void *rows; /* of uint64_t columns */
    size_t row_bytes;
};

/* The position of an indexed row that equals `row`, or 0. */
uint32_t row_index_find(const struct row_index *index, struct row_table table, const void *row);

void row_index_add(struct row_index *index, struct row_table table, uint32_t position);
