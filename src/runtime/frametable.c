#include "runtime/frametable.h"

#include "base/macros.h"

#include <string.h>

/* Once a read fails, all later ones give 0. */
struct cursor {
    const struct span *data;
    uint64_t address;
    bool has_failed;
};

static inline const uint8_t *take(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor->has_failed ? NULL : span_at(cursor->data, cursor->address, size);
    cursor->has_failed = !bytes;
    if (bytes && cursor->data->source)
        cursor->data->source->fill(cursor->data->source, cursor->address - cursor->data->address,
                                   size);
    cursor->address += size;
    return bytes;
}

static inline uint64_t take_number(struct cursor *cursor, size_t size)
{
    uint64_t number = 0;
    const uint8_t *bytes = take(cursor, size);
    if (bytes)
        memcpy(&number, bytes, size);
    return number;
}

/* Follows a signed 32-bit distance from its own address. Gives 0 for a distance of 0. */
static uint64_t take_link(struct cursor *cursor)
{
    uint64_t from = cursor->address;
    int64_t distance = (int32_t)take_number(cursor, 4);
    return distance ? from + (uint64_t)distance : 0;
}

bool frametable_has_name(const char *symbol)
{
    static const char suffix[] = "frametable";
    size_t length = strlen(symbol);
    if (length < strlen("camlA.") + strlen(suffix) || strncmp(symbol, "caml", 4) != 0)
        return false;
    const char *end = symbol + length - (sizeof suffix - 1);
    return strcmp(end, suffix) == 0 &&
           (end[-1] == '.' || end[-1] == '$' || (end[-1] == '_' && end[-2] == '_'));
}

bool frametable_open(const struct span *data, uint64_t address, uint64_t *count, uint64_t *first)
{
    struct cursor cursor = {data, address, false};
    *count = take_number(&cursor, 8);
    *first = cursor.address;
    return !cursor.has_failed && *count <= data->size / 16;
}

bool descriptor_read(const struct span *data, uint64_t address, struct descriptor *out)
{
    struct cursor cursor = {data, address, false};
    *out = (struct descriptor){.return_address = take_number(&cursor, 8)};
    uint16_t frame_word = (uint16_t)take_number(&cursor, 2);
    out->live_count = (uint16_t)take_number(&cursor, 2);
    out->live_slots = take(&cursor, 2 * (size_t)out->live_count);

    out->is_boundary = frame_word == FRAME_BOUNDARY;
    if (!out->is_boundary) {
        out->frame_bytes = frame_word & ~(FRAME_HAS_DEBUG | FRAME_HAS_ALLOCATIONS);
        out->enters_gc = frame_word & FRAME_HAS_ALLOCATIONS;
        if (out->enters_gc) {
            out->block_count = (uint8_t)take_number(&cursor, 1);
            out->block_lengths = take(&cursor, out->block_count);
        }
        if (frame_word & FRAME_HAS_DEBUG) {
            out->locations = cursor.address = roundup(cursor.address, 4);
            take(&cursor, 4 * (size_t)(out->enters_gc ? out->block_count : 1));
        }
    }
    out->next = roundup(cursor.address, 8);
    return !cursor.has_failed;
}

static uint32_t bits(uint64_t word, int low, int high)
{
    return (uint32_t)(word >> low) & ((1U << (high - low + 1)) - 1);
}

/* Reads the entry at the cursor; returns its packed word. */
static uint64_t take_location(struct cursor *cursor, bool has_wide_locations, struct location *out)
{
    struct cursor name = *cursor;
    uint64_t word = take_number(cursor, 8);
    name.address += word & 0x3fffffc;
    struct cursor file = {cursor->data, take_link(&name), false};
    if (!has_wide_locations) {
        *out = (struct location){.line = bits(word, 44, 63), .column = bits(word, 36, 43)};
    } else if (word >> 63) {
        *out = (struct location){.line = bits(word, 44, 62),
                                 .column = (uint32_t)take_number(&name, 2)};
        take(&name, 6); /* where the expression ends */
    } else {
        *out = (struct location){.line = bits(word, 51, 62), .column = bits(word, 42, 47)};
    }
    out->function = (const char *)take(&name, 1);
    out->file = (const char *)take(&file, 1);
    cursor->has_failed |= name.has_failed || file.has_failed;
    return word;
}

size_t descriptor_locations(const struct span *data, const struct descriptor *descriptor,
                            unsigned block, bool has_wide_locations, struct location *out,
                            size_t capacity)
{
    if (!descriptor->locations || block >= (descriptor->enters_gc ? descriptor->block_count : 1U))
        return 0;
    struct cursor cursor = {data, descriptor->locations + 4ULL * block, false};
    cursor.address = take_link(&cursor);
    size_t count = 0;
    for (bool has_more = cursor.address != 0; has_more && count < capacity; count++) {
        has_more = take_location(&cursor, has_wide_locations, &out[count]) & 1;
        if (cursor.has_failed)
            return 0;
    }
    return count;
}
