/* Decodes the frame tables that ocamlopt emits (asmcomp/emitaux.ml). Every read is checked against
 * the data given, which may be anything, but has its relocations applied and a 0 after its end. */
#pragma once

#include "base/span.h"

#include <stdbool.h>

/* In the word that holds a frame's size. */
enum { FRAME_HAS_DEBUG = 1, FRAME_HAS_ALLOCATIONS = 2, FRAME_BOUNDARY = 0xffff };

struct descriptor {
    uint64_t return_address;
    uint16_t frame_bytes;
    bool is_boundary; /* with C or a parent fiber; nothing else is set */
    bool enters_gc;   /* an allocation point or, with no blocks, a poll point */
    uint16_t live_count;
    const uint8_t *live_slots; /* see descriptor_live_slot */
    uint8_t block_count;
    const uint8_t *block_lengths; /* see descriptor_block_words */
    uint64_t locations;           /* address of their offsets; 0 if there are none */
    uint64_t next;                /* address of the next descriptor of the table */
};

/* Whether a symbol is a compilation unit's frame table. */
bool frametable_has_name(const char *symbol);

/* Gives the number of descriptors, and the address of the first. */
bool frametable_open(const struct span *data, uint64_t address, uint64_t *count, uint64_t *first);

bool descriptor_read(const struct span *data, uint64_t address, struct descriptor *out);

/* Blocks go by rising address, which is the reverse of program order. */
static inline unsigned descriptor_block_words(const struct descriptor *descriptor, unsigned block)
{
    return descriptor->block_lengths[block] + 2U;
}

/* If odd, twice the number of a saved register, plus one; else an offset from the stack pointer. */
static inline unsigned descriptor_live_slot(const struct descriptor *descriptor, size_t slot)
{
    return descriptor->live_slots[2 * slot] | (unsigned)descriptor->live_slots[2 * slot + 1] << 8;
}

struct location {
    const char *function; /* the scope path, as the compiler spells it; these point into the span */
    const char *file;
    uint32_t line, column;
};

/* Fills `out` with the location of one block, or of a call if `block` is 0, then of each call that
 * it was inlined into. Returns how many there are: 0 without debugging information. */
size_t descriptor_locations(const struct span *data, const struct descriptor *descriptor,
                            unsigned block, bool has_wide_locations, struct location *out,
                            size_t capacity);
