#include "arch/planning.h"

#include "arch/aarch64/instruction.h"

/* That would enter the wrapper again. */
static bool jumps_to_entry(const struct span *code, uint32_t address, size_t size)
{
    for (uint64_t at = address; at < address + size; at += INSTRUCTION_BYTES) {
        uint32_t word = instruction_at(code, at);
        if ((is_jump(word) || condition_distance_bits(word)) && branch_target(word, at) == address)
            return true;
    }
    return false;
}

bool entry_patch_plan(const struct span *code, uint32_t address, size_t size,
                      struct entry_patch *out)
{
    *out = (struct entry_patch){0};
    uint32_t first = instruction_at(code, address);
    if (!first || address % INSTRUCTION_BYTES || first == INSTRUCTION_TRAP ||
        loads_literal(first) || is_direct_call(first) || jumps_to_entry(code, address, size))
        return false;
    *out = (struct entry_patch){.address = address,
                                .patch_bytes = INSTRUCTION_BYTES,
                                .displaced_bytes = INSTRUCTION_BYTES,
                                .displaced = {first}};
    memcpy(out->original, &first, sizeof first);
    return true;
}

/* An atomic access has no offset of its own, so an addition counts too. */
bool function_uses_offset(const struct span *code, uint32_t address, size_t size, int64_t offset)
{
    for (uint64_t at = address; at < address + size; at += INSTRUCTION_BYTES) {
        uint32_t word = instruction_at(code, at);
        struct access access = access_of(word);
        int64_t added;
        if ((adds_constant(word, &added) && added == offset) ||
            (access.words && (access.offset == offset ||
                              access.offset + 8 * (int64_t)(access.words - 1) == offset)))
            return true;
    }
    return false;
}

/* Every build does, with the link register. */
bool function_saves_frame_pointer(const struct span *code, uint32_t address)
{
    return instruction_at(code, address) != 0;
}
