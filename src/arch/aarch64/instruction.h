/* The few kinds of A64 instruction that gcblame tells apart: Arm's reference manual, chapter C4. */
#pragma once

#include "base/span.h"

#include <stdbool.h>
#include <string.h>

enum { INSTRUCTION_BYTES = 4 };

#define INSTRUCTION_SYSTEM_CALL 0xd4000001U /* svc #0 */
#define INSTRUCTION_TRAP 0xd4200000U        /* brk #0 */
#define INSTRUCTION_RETURN 0xd65f03c0U      /* ret */
#define INSTRUCTION_JUMP_TO_X16 0xd61f0200U /* br x16 */

/* 0, which is no instruction, outside the code. */
static inline uint32_t instruction_at(const struct span *code, uint64_t address)
{
    uint32_t word = 0;
    const uint8_t *bytes = span_at(code, address, sizeof word);
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint32_t bits_of(uint32_t word, int lowest, int count)
{
    return word >> lowest & ((1U << count) - 1);
}

static inline int64_t signed_bits_of(uint32_t word, int lowest, int count)
{
    int64_t sign = 1LL << (count - 1);
    return (bits_of(word, lowest, count) ^ sign) - sign;
}

/* What it writes, or what it stores. */
static inline unsigned first_register(uint32_t word)
{
    return bits_of(word, 0, 5);
}

static inline unsigned base_register(uint32_t word)
{
    return bits_of(word, 5, 5);
}

static inline bool is_jump(uint32_t word)
{
    return word >> 26 == 0x05;
}

static inline bool is_direct_call(uint32_t word)
{
    return word >> 26 == 0x25;
}

/* The width of the distance in b.cond, cbz and tbz, which begins at bit 5; 0 for any other. */
static inline int condition_distance_bits(uint32_t word)
{
    unsigned kind = bits_of(word, 25, 6);
    return word >> 24 == 0x54 || kind == 0x1a ? 19 : kind == 0x1b ? 14 : 0;
}

/* For a jump, a direct call or a conditional branch. */
static inline uint64_t branch_target(uint32_t word, uint64_t address)
{
    int bits = condition_distance_bits(word);
    int64_t distance = bits ? signed_bits_of(word, 5, bits) : signed_bits_of(word, 0, 26);
    return address + (uint64_t)distance * INSTRUCTION_BYTES;
}

/* adr or adrp. */
static inline bool takes_address(uint32_t word)
{
    return bits_of(word, 24, 5) == 0x10;
}

static inline uint64_t taken_address(uint32_t word, uint64_t address)
{
    uint64_t distance = (uint64_t)signed_bits_of(word, 5, 19) << 2 | bits_of(word, 29, 2);
    return word >> 31 ? ((address >> 12) + distance) << 12 : address + distance;
}

static inline bool loads_literal(uint32_t word)
{
    return (word & 0x3b000000) == 0x18000000;
}

/* Whether it adds a constant to a 64-bit register, or subtracts one. */
static inline bool adds_constant(uint32_t word, int64_t *constant)
{
    int64_t size = bits_of(word, 10, 12) << 12 * bits_of(word, 22, 1);
    *constant = bits_of(word, 30, 1) ? -size : size;
    return (word & 0xbf800000) == 0x91000000;
}

/* A load or store of 64-bit registers, one or a pair, at a constant offset from the base. */
struct access {
    unsigned words; /* 0 if it is none */
    bool is_load, is_float;
    int64_t offset, base_change;
};

static inline struct access access_of(uint32_t word)
{
    enum { AFTER = 1, BEFORE = 3 }; /* when the base changes */
    struct access access = {.is_load = bits_of(word, 22, 1), .is_float = bits_of(word, 26, 1)};
    unsigned change = 0;
    if ((word & 0xfb800000) == 0xf9000000) {
        access.words = 1;
        access.offset = 8 * (int64_t)bits_of(word, 10, 12);
    } else if ((word & 0xfba00000) == 0xf8000000) {
        access.words = 1;
        access.offset = signed_bits_of(word, 12, 9);
        change = bits_of(word, 10, 2);
    } else if ((word & 0xfe000000) == (access.is_float ? 0x6c000000 : 0xa8000000)) {
        access.words = 2;
        access.offset = 8 * signed_bits_of(word, 15, 7);
        change = bits_of(word, 23, 2);
    }
    access.base_change = change == AFTER || change == BEFORE ? access.offset : 0;
    access.offset = change == AFTER ? 0 : access.offset;
    return access;
}
