#include "profile/row_index.h"

#include "base/macros.h"
#include "base/memory.h"

#include <string.h>

static const void *row_at(struct row_table table, uint32_t position)
{
    return (const char *)table.rows + position * table.row_bytes;
}

static uint32_t hash_of(struct row_table table, const uint64_t *row)
{
    uint64_t hash = 0;
    for (size_t column = 0; column < table.row_bytes / sizeof *row; column++)
        hash = (hash ^ hash >> 32 ^ row[column]) * 0x9e3779b97f4a7c15ULL;
    return (uint32_t)(hash >> 32);
}

static struct row_slot *slot_at(const struct row_index *index, size_t at)
{
    return &index->slots[at & (index->slot_count - 1)];
}

uint32_t row_index_find(const struct row_index *index, struct row_table table, const void *row)
{
    uint32_t hash = hash_of(table, row);
    for (size_t at = hash; index->slots && slot_at(index, at)->position; at++) {
        const struct row_slot *slot = slot_at(index, at);
        if (slot->hash == hash && memcmp(row_at(table, slot->position), row, table.row_bytes) == 0)
            return slot->position;
    }
    return 0;
}

static void place(struct row_index *index, struct row_slot slot)
{
    size_t at = slot.hash;
    while (slot_at(index, at)->position)
        at++;
    *slot_at(index, at) = slot;
}

static void grow(struct row_index *index)
{
    struct row_slot *old = index->slots;
    size_t old_count = index->slot_count;
    index->slot_count = MAX(2 * old_count, 1 << 12);
    index->slots = memory_resident(index->slot_count * sizeof *old);
    memset(index->slots, 0, index->slot_count * sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].position)
            place(index, old[i]);
    free(old);
}

void row_index_add(struct row_index *index, struct row_table table, uint32_t position)
{
    if (3 * index->row_count++ >= 2 * index->slot_count)
        grow(index);
    place(index, (struct row_slot){position, hash_of(table, row_at(table, position))});
}
