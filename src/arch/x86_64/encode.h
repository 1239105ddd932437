/* The few instructions that gcblame writes. Each function writes at `at` and returns the end.
 * In OCaml code r15 is the allocation pointer, r14 the domain state, and r11 is free. */
#pragma once

#include "arch/arch.h"

#include <string.h>

enum { OPCODE_CALL = 0xe8, OPCODE_JUMP = 0xe9, OPCODE_JUMP_SHORT = 0xeb, OPCODE_RETURN = 0xc3 };
enum { TRANSFER_BYTES = 5 };

/* In the slot of an entry patch, a far jump comes before the displaced code. */
enum { ENTRY_SLOT_CODE_OFFSET = 16 };

enum condition { IF_BELOW = 2, IF_NEGATIVE = 8 };
enum high_register { REGISTER_R11 = 3, REGISTER_R15 = 7 };

static inline uint8_t *encode_bytes(uint8_t *at, const void *bytes, size_t size)
{
    return (uint8_t *)memcpy(at, bytes, size) + size;
}

#define ENCODE(at, ...)                                                                            \
    (encode_bytes(at, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})))

static inline uint8_t *encode_int32(uint8_t *at, int32_t number)
{
    return encode_bytes(at, &number, sizeof number);
}

/* The last field of an instruction that refers to `target`. */
static inline uint8_t *encode_distance(uint8_t *at, uintptr_t target)
{
    return encode_int32(at, (int32_t)(target - ((uintptr_t)at + 4)));
}

static inline uint8_t *encode_jump(uint8_t *at, uintptr_t target)
{
    return encode_distance(ENCODE(at, OPCODE_JUMP), target);
}

static inline uint8_t *encode_jump_if(uint8_t *at, enum condition condition, uintptr_t target)
{
    return encode_distance(ENCODE(at, 0x0f, 0x80 | condition), target);
}

/* A call or jump that fills `size` bytes at `from`, with address-size prefixes, which it ignores.
 */
static inline void encode_transfer(uint8_t *out, size_t size, uint8_t opcode, uintptr_t from,
                                   uintptr_t to)
{
    for (size_t i = TRANSFER_BYTES; i < size; i++)
        *out++ = 0x67;
    encode_int32(ENCODE(out, opcode), (int32_t)(to - (from + size)));
}

/* jmp *0(%rip), followed by the address. */
static inline uint8_t *encode_far_jump(uint8_t *at, uintptr_t target)
{
    return encode_bytes(ENCODE(at, 0xff, 0x25, 0, 0, 0, 0), &target, sizeof target);
}

/* sub $(8 * words), %r15 */
static inline uint8_t *encode_subtract(uint8_t *at, unsigned words)
{
    if (8 * words <= INT8_MAX)
        return ENCODE(at, 0x49, 0x83, 0xef, (uint8_t)(8 * words));
    return encode_int32(ENCODE(at, 0x49, 0x81, 0xef), (int32_t)(8 * words));
}

/* cmp young_limit(%r14), REGISTER */
static inline uint8_t *encode_compare_with_limit(uint8_t *at, enum high_register pointer,
                                                 uint8_t young_limit_offset)
{
    uint8_t operands = (uint8_t)(pointer << 3 | 6);
    if (young_limit_offset == 0)
        return ENCODE(at, 0x4d, 0x3b, operands);
    return ENCODE(at, 0x4d, 0x3b, 0x40 | operands, young_limit_offset);
}

/* Copies moved code to where it will run, in a module that is loaded at `bias`. */
static inline void encode_moved_code(uint8_t *at, const struct moved_code *code, uintptr_t bias)
{
    memcpy(at, code->bytes, code->size_bytes);
    for (const struct moved_fixup *fixup = code->fixups; fixup < code->fixups + code->fixup_count;
         fixup++)
        encode_int32(at + fixup->at,
                     (int32_t)(bias + fixup->target - (uintptr_t)(at + fixup->instruction_end)));
}
