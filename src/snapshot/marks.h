/* A walk replaces the header of each block that it meets, in the image, by a mark: 2 bits of state,
 * 30 of a number, and 32 of the block's shape. No header has those top bits. */
#pragma once

#include <stdint.h>

/* A block that the first walk met is unmet for the second. */
enum mark_state {
    MARK_NONE,       /* it is a header */
    MARK_FIRST_WALK, /* the number is its node */
    MARK_SECOND_WALK,
    MARK_AWAITED, /* not met; the number is for ephemerons.h */
};

static inline uint64_t mark_of(enum mark_state state, uint32_t number, uint32_t shape)
{
    return (uint64_t)state << 62 | (uint64_t)number << 32 | shape;
}

static inline enum mark_state mark_state(uint64_t mark)
{
    return (enum mark_state)(mark >> 62);
}

static inline uint32_t mark_number(uint64_t mark)
{
    return (uint32_t)(mark << 2 >> 34);
}

static inline uint32_t mark_shape(uint64_t mark)
{
    return (uint32_t)mark;
}
