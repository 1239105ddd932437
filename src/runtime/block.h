/* Blocks on the OCaml heap. A value points just past its block's header. */
#pragma once

#include "base/gc_terms.h"
#include "runtime/state.h"

enum { MAX_YOUNG_WORDS = 257 };

/* caml/mlvalues.h */
enum { TAG_CLOSURE = 247, TAG_ABSTRACT = 251, TAG_DOUBLE = 253, TAG_CUSTOM = 255 };

static inline uintptr_t block_header(const uintptr_t *value)
{
    return ((const volatile uintptr_t *)value)[-1];
}

/* Includes the header. Some builds keep other data in the top bits; no block reaches them. */
static inline uint64_t header_words(uintptr_t header)
{
    return (uint32_t)(header >> 10) + 1ULL;
}

static inline uintptr_t header_of_raw_block(uint64_t words)
{
    return (words - 1) << 10 | TAG_ABSTRACT;
}

static inline bool block_is_young(const struct runtime *runtime, struct caml_state *state,
                                  const uintptr_t *value)
{
    return (uintptr_t)value > STATE_FIELD(runtime, state, young_start) &&
           (uintptr_t)value < STATE_FIELD(runtime, state, young_end);
}

/* Between a minor collection and the next allocation: the block's new place, or NULL if it died. */
static inline uintptr_t *block_promoted_to(const uintptr_t *young_value)
{
    return block_header(young_value) == 0 ? (uintptr_t *)young_value[0] : NULL;
}

/* An unmarked block is dead only once marking is done, and before the colours change meaning. */
static inline bool block_is_marked(const struct runtime *runtime, const uintptr_t *value)
{
    enum { COLOUR_MASK = 0x300, BLACK_ON_4X = 0x300 };
    const uintptr_t *marked_on_5x = runtime->symbols[SYMBOL_COLOURS];
    return (block_header(value) & COLOUR_MASK) == (marked_on_5x ? *marked_on_5x : BLACK_ON_4X);
}

/* For a block that has just come to the major heap: whether this cycle keeps it even if it is dead.
 * 5.0 to 5.4 mark every new block; 5.5 and 4.x only once marking has started. */
static inline bool block_is_born_marked(const struct runtime *runtime, const uintptr_t *value)
{
    return runtime->layout.has_gc_phase ? runtime_is_marking(runtime)
                                        : block_is_marked(runtime, value);
}

static inline enum block_shape block_shape(const struct runtime *runtime, const uintptr_t *value)
{
    uint8_t tag = (uint8_t)block_header(value);
    for (int ops = SYMBOL_INT32_OPS; tag == TAG_CUSTOM && ops <= SYMBOL_NATIVEINT_OPS; ops++)
        if ((void *)value[0] == runtime->symbols[ops])
            return SHAPE_BOXED_INT;
    return tag == TAG_DOUBLE     ? SHAPE_BOXED_FLOAT
           : tag == TAG_CLOSURE  ? SHAPE_CLOSURE
           : tag == TAG_ABSTRACT ? SHAPE_UNKNOWN /* perhaps never filled in */
                                 : SHAPE_OTHER;
}
