/* A patch is one branch, in the place of a function's first instruction. A call may lose x16, so a
 * slot is free to use it. */
#include "arch/aarch64/instruction.h"
#include "arch/patching.h"

/* Positions in a slot, by instruction. Each address takes two. */
enum { TO_WRAPPER = 0, WRAPPER_ADDRESS = 2, DISPLACED = 4, TAKEN_ADDRESS = 8 };

bool code_is_within_reach(uintptr_t start, uintptr_t end)
{
    return end - start < 128 << 20;
}

static uint32_t encode_jump(uintptr_t from, uintptr_t to)
{
    return 0x14000000 | bits_of((uint32_t)(to - from), 2, 26);
}

static uint32_t encode_load_literal(unsigned target, unsigned instructions_ahead)
{
    return 0x58000000 | instructions_ahead << 5 | target;
}

/* What the instruction did at `origin`, and a jump to the one after that. */
static void write_displaced(uint32_t *slot, uint32_t word, uintptr_t origin)
{
    uint32_t *moved = slot + DISPLACED;
    int distance_bits = condition_distance_bits(word);
    moved[0] = word;
    moved[1] = encode_jump((uintptr_t)&moved[1], origin + INSTRUCTION_BYTES);
    if (takes_address(word)) {
        moved[0] = encode_load_literal(first_register(word), TAKEN_ADDRESS - DISPLACED);
        memcpy(slot + TAKEN_ADDRESS, &(uint64_t){taken_address(word, origin)}, sizeof(uint64_t));
    } else if (is_jump(word)) {
        moved[0] = encode_jump((uintptr_t)moved, branch_target(word, origin));
    } else if (distance_bits) {
        moved[0] = (word & ~(((1U << distance_bits) - 1) << 5)) | 2 << 5;
        moved[2] = encode_jump((uintptr_t)&moved[2], branch_target(word, origin));
    }
}

void *entry_patch_write(uint8_t *slot, const struct entry_patch *entry, uintptr_t bias,
                        const void *replacement, uint8_t patch[ENTRY_PATCH_MAX_BYTES])
{
    uint32_t *words = (uint32_t *)slot;
    uintptr_t origin = bias + entry->address;
    words[TO_WRAPPER] = encode_load_literal(16, WRAPPER_ADDRESS);
    words[TO_WRAPPER + 1] = INSTRUCTION_JUMP_TO_X16;
    memcpy(words + WRAPPER_ADDRESS, &replacement, sizeof replacement);
    write_displaced(words, entry->displaced.instruction, origin);
    memcpy(patch, &(uint32_t){encode_jump(origin, (uintptr_t)slot)}, INSTRUCTION_BYTES);
    return words + DISPLACED;
}

uint32_t entry_patch_origin(const struct entry_patch *entry, size_t offset)
{
    return entry->address + (offset / INSTRUCTION_BYTES > DISPLACED ? INSTRUCTION_BYTES : 0);
}

/* As the architecture asks of any code that is written at run time. Another thread sees the new
 * code after its next system call or signal, which a thread that was stopped meanwhile has ahead of
 * it. */
void code_was_written(const void *start, size_t size_bytes)
{
    uint64_t caches;
    __asm__("mrs %0, ctr_el0" : "=r"(caches));
    uintptr_t data_line = 4U << (caches >> 16 & 15), code_line = 4U << (caches & 15);
    uintptr_t first = (uintptr_t)start, end = first + size_bytes;
    for (uintptr_t at = first & -data_line; at < end; at += data_line)
        __asm__ volatile("dc cvau, %0" : : "r"(at) : "memory");
    __asm__ volatile("dsb ish" : : : "memory");
    for (uintptr_t at = first & -code_line; at < end; at += code_line)
        __asm__ volatile("ic ivau, %0" : : "r"(at) : "memory");
    __asm__ volatile("dsb ish; isb" : : : "memory");
}
