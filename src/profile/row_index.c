#include "profile/row_index.h"

#include "base/macros.h"
#include "base/memory.h"

#include <string.h>

static const void *row_at(struct row_table table, uint32_t position)
{
    return (const char *)table.rows + position * table.row_bytes;
}

static uint32_t *find_slot(const struct row_index *index, struct row_table table,
                           const uint64_t *row)
{
    uint64_t hash = 0;
    for (size_t column = 0; column < table.row_bytes / sizeof *row; column++)
        hash = (hash ^ hash >> 32 ^ row[column]) * 0x9e3779b97f4a7c15ULL;
    for (size_t at = hash >> 32;; at++) {
        uint32_t *slot = &index->slots[at & (index->slot_count - 1)];
        if (!*slot || memcmp(row_at(table, *slot), row, table.row_bytes) == 0)
            return slot;
    }
}

uint32_t row_index_find(const struct row_index *index, struct row_table table, const void *row)
{
    return index->slots ? *find_slot(index, table, row) : 0;
}

static void grow(struct row_index *index, struct row_table table)
{
    uint32_t *old = index->slots;
    size_t old_count = index->slot_count;
    index->slot_count = MAX(4 * old_count, 1 << 14);
    index->slots = memory_zeroed(index->slot_count, sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *find_slot(index, table, row_at(table, old[i])) = old[i];
    free(old);
}

void row_index_add(struct row_index *index, struct row_table table, uint32_t position)
{
    if (2 * index->row_count++ >= index->slot_count)
        grow(index, table);
    *find_slot(index, table, row_at(table, position)) = position;
}
