#include "arch/planning.h"

#include "arch/x86_64/encode.h"
#include "arch/x86_64/moving.h"

/* A function too short for a patch may use the padding up to the next one. */
enum { FUNCTION_ALIGNMENT = 16 };

/* A jump to the entry itself would enter the wrapper again, so that counts too. */
static bool jumps_into(const struct span *code, uint32_t address, size_t size,
                       size_t displaced_bytes)
{
    ZydisDecodedInstruction instruction;
    for (uint32_t at = address; at < address + size; at += instruction.length) {
        if (!instruction_decode(code, at, &instruction, NULL))
            return true;
        if (instruction_is_branch(&instruction) && instruction.mnemonic != ZYDIS_MNEMONIC_CALL &&
            instruction_target(&instruction, at) - address < displaced_bytes)
            return true;
    }
    return false;
}

bool entry_patch_plan(const struct span *code, uint32_t address, size_t size,
                      struct entry_patch *out)
{
    *out = (struct entry_patch){0};
    uint32_t at = address;
    for (ZydisDecodedInstruction instruction; at < address + TRANSFER_BYTES;
         at += instruction.length) {
        if (!instruction_decode(code, at, &instruction, NULL))
            return false;
        bool is_foreign = at >= address + size && (instruction.mnemonic != ZYDIS_MNEMONIC_NOP ||
                                                   at % FUNCTION_ALIGNMENT == 0);
        bool returns_into_patch = instruction.mnemonic == ZYDIS_MNEMONIC_CALL &&
                                  at + instruction.length < address + TRANSFER_BYTES;
        if (is_foreign || returns_into_patch ||
            !moved_append(&out->displaced.code, code, &instruction, at))
            return false;
    }
    if (!moved_append_jump(&out->displaced.code, at) ||
        out->displaced.code.size_bytes > ENTRY_SLOT_BYTES - ENTRY_SLOT_CODE_OFFSET ||
        jumps_into(code, address, size, at - address))
        return false;
    out->address = address;
    out->patch_bytes = TRANSFER_BYTES;
    out->displaced_bytes = (uint8_t)(at - address);
    memcpy(out->original, span_at(code, address, TRANSFER_BYTES), TRANSFER_BYTES);
    return true;
}

/* mov %r15, young_ptr(%r14) */
static uint8_t *encode_save_pointer(uint8_t *at, uint8_t young_ptr_offset)
{
    return young_ptr_offset ? ENCODE(at, 0x4d, 0x89, 0x7e, young_ptr_offset)
                            : ENCODE(at, 0x4d, 0x89, 0x3e);
}

bool entry_patch_plan_return_to_c(const struct span *code, uint32_t address, size_t size,
                                  uint8_t young_ptr_offset, struct entry_patch *out)
{
    uint8_t wanted[ENTRY_PATCH_MAX_BYTES];
    size_t wanted_bytes = (size_t)(encode_save_pointer(wanted, young_ptr_offset) - wanted);
    const uint8_t *body = span_at(code, address, size);
    const uint8_t *found = body ? memmem(body, size, wanted, wanted_bytes) : NULL;
    return found && entry_patch_plan(code, address + (uint32_t)(found - body), TRANSFER_BYTES, out);
}

bool entry_patch_plan_c_call(const struct span *code, uint32_t address, size_t size,
                             uint8_t young_ptr_offset, struct entry_patch *out)
{
    const uint8_t *body = span_at(code, address, size);
    for (int is_call = 0; body && is_call <= (young_ptr_offset != 0); is_call++) {
        /* The pointer is saved; then jmp *%rax on 4.x, call *%rax on 5.x */
        uint8_t wanted[ENTRY_PATCH_MAX_BYTES];
        uint8_t *end = encode_save_pointer(wanted, young_ptr_offset);
        size_t wanted_bytes = (size_t)(ENCODE(end, 0xff, is_call ? 0xd0 : 0xe0) - wanted);
        const uint8_t *found = memmem(body, size, wanted, wanted_bytes);
        if (found) {
            *out = (struct entry_patch){.address = address + (uint32_t)(found - body),
                                        .displaced.is_call = (uint8_t)is_call,
                                        .patch_bytes = (uint8_t)(TRANSFER_BYTES + is_call),
                                        .displaced_bytes = (uint8_t)wanted_bytes};
            memcpy(out->original, found, wanted_bytes);
            return true;
        }
    }
    return false;
}

bool function_uses_offset(const struct span *code, uint32_t address, size_t size, int64_t offset)
{
    ZydisDecodedInstruction instruction;
    for (uint64_t at = address;
         at < address + size && instruction_decode(code, at, &instruction, NULL);
         at += instruction.length)
        if (instruction.raw.disp.size && instruction.raw.disp.value == offset)
            return true;
    return false;
}

bool function_saves_frame_pointer(const struct span *code, uint32_t address)
{
    const uint8_t *entry = span_at(code, address, 4);
    return entry && memcmp(entry, "\x55\x48\x89\xe5", 4) == 0; /* push %rbp; mov %rsp, %rbp */
}
