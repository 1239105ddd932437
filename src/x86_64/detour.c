#include "x86_64/detour.h"

#include "x86_64/encode.h"

void moved_code_place(uint8_t *at, const struct plan_code *code, uintptr_t bias)
{
    memcpy(at, code->bytes, code->size_bytes);
    for (const struct plan_fixup *fixup = code->fixups; fixup < code->fixups + code->fixup_count;
         fixup++)
        encode_int32(at + fixup->at,
                     (int32_t)(bias + fixup->target - (uintptr_t)(at + fixup->instruction_end)));
}

void *detour_write(uint8_t *at, const struct plan_detour *detour, uintptr_t bias,
                   const void *replacement, uint8_t patch[DETOUR_MAX_PATCH_BYTES])
{
    encode_far_jump(at, (uintptr_t)replacement);
    encode_transfer(patch, detour_patch_bytes(detour), detour->is_call ? OPCODE_CALL : OPCODE_JUMP,
                    bias + detour->address, (uintptr_t)at);
    moved_code_place(at + DETOUR_CODE_OFFSET, &detour->code, bias);
    return at + DETOUR_CODE_OFFSET;
}
