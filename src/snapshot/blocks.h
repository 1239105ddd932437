/* Finds blocks in an image, and tells what each is. */
#pragma once

#include "runtime/block.h"
#include "snapshot/code.h"
#include "snapshot/image.h"
#include "snapshot/marks.h"

enum { PLAIN_MAX_FIELDS = 256, SHAPE_CACHE_ENTRIES = 1 << 10 };

/* All that a shape depends on. */
struct shape_key {
    uint64_t tag, words;
    uint64_t identity; /* a closure's code, a custom block's operations, or a fiber's frame */
    uint64_t outside_bytes;
};

struct known_shape {
    struct shape_key key;
    uint32_t value;
};

struct blocks {
    struct image *image;
    struct code *code;
    struct heap_graph *graph;
    uint64_t outside_colour;  /* of a header that is not in the heap; or one that none has */
    bool has_met_moved_block; /* so the program was in the midst of a minor collection */

    uint32_t plain[PLAIN_MAX_FIELDS][256]; /* by size and tag; 0 if not known, or not plain */
    struct known_shape *shapes, cache[SHAPE_CACHE_ENTRIES];
    struct {
        struct shape_key key;
        uint32_t value;
    } * classes;
    struct {
        uint64_t key; /* a code pointer, or custom operations */
        int value;
    } * roles;
    int element_bytes[BIGARRAY_KIND_COUNT];
};

struct blocks *blocks_open(struct image *image, struct code *code);
void blocks_close(struct blocks *blocks);

/* The header or mark of the block that a value points to or into, whose address `*value` becomes.
 * NULL if it is no block of the heap. */
static inline uint64_t *block_find(struct blocks *blocks, uint64_t *value)
{
    if (*value % sizeof *value)
        return NULL;
    uint64_t *header = image_heap_words(blocks->image, *value - sizeof *value, 1);
    if (header && !mark_state(*header) && (uint8_t)*header == TAG_INFIX) {
        *value -= (header_words(*header) - 1) * sizeof *value;
        header = image_heap_words(blocks->image, *value - sizeof *value, 1);
    }
    if (!header || mark_state(*header))
        return header;
    if ((*header & COLOUR_OUTSIDE_HEAP) == blocks->outside_colour)
        return NULL;
    blocks->has_met_moved_block |= *header == 0;
    uint64_t words = header_words(*header);
    return words > 1 ? image_heap_words(blocks->image, *value - sizeof *value, words) : NULL;
}

uint32_t block_classify(struct blocks *blocks, const uint64_t *header);

/* Of a block that block_find gave. */
static inline uint32_t block_shape_of(struct blocks *blocks, const uint64_t *header)
{
    if (mark_state(*header))
        return mark_shape(*header);
    uint64_t fields = header_words(*header) - 1;
    uint32_t shape = fields < PLAIN_MAX_FIELDS ? blocks->plain[fields][(uint8_t)*header] : 0;
    return shape ? shape : block_classify(blocks, header);
}

uint32_t block_ephemeron_shape(struct blocks *blocks, uint64_t words);

/* For what is no block. `frame` is where a fiber has stopped, or NULL. */
uint32_t block_buffer_shape(struct blocks *blocks, uint64_t bytes);
uint32_t block_fiber_shape(struct blocks *blocks, const struct code_frame *frame, uint64_t bytes);

/* The function of a closure; zeros for any other value. */
struct heap_place block_function(struct blocks *blocks, uint64_t value);

/* Of the elements that a Bigarray shows, if they are malloc's and freed with it; else 0. */
uint64_t block_bigarray_bytes(const struct blocks *blocks, const uint64_t *header, uint64_t words);
