#include "x86_64/disassembly.h"

#include "base/macros.h"
#include "x86_64/encode.h"

#include <Zydis/Zydis.h>

/* A function too short for a patch may use the padding up to the next one. */
enum { FUNCTION_ALIGNMENT = 16 };

static bool decode(const struct span *code, uint64_t address, ZydisDecodedInstruction *instruction)
{
    const uint8_t *bytes = span_at(code, (int64_t)address, 1);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return bytes &&
           ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
               &decoder, NULL, bytes, code->size - (address - code->address), instruction));
}

static bool is_branch(const ZydisDecodedInstruction *instruction)
{
    return instruction->raw.imm[0].is_relative;
}

static uint32_t relative_target(const ZydisDecodedInstruction *instruction, uint32_t address)
{
    int64_t distance =
        is_branch(instruction) ? instruction->raw.imm[0].value.s : instruction->raw.disp.value;
    return (uint32_t)(address + instruction->length + distance);
}

/* Appends an instruction whose 32-bit field at `field` must point to `target`, if that is not 0. */
static bool append(struct plan_detour *out, const uint8_t *bytes, size_t size, size_t field,
                   uint32_t target)
{
    if (out->code_bytes + size > sizeof out->code || out->fixup_count == COUNT_OF(out->fixups))
        return false;
    if (target)
        out->fixups[out->fixup_count++] = (struct plan_fixup){
            target, (uint8_t)(out->code_bytes + field), (uint8_t)(out->code_bytes + size)};
    memcpy(out->code + out->code_bytes, bytes, size);
    out->code_bytes += (uint8_t)size;
    return true;
}

static bool append_jump(struct plan_detour *out, uint32_t target)
{
    return append(out, (uint8_t[5]){OPCODE_JUMP}, 5, 1, target);
}

static bool append_moved(struct plan_detour *out, const ZydisDecodedInstruction *instruction,
                         const uint8_t *bytes, uint32_t address)
{
    if (!(instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE))
        return append(out, bytes, instruction->length, 0, 0);
    uint32_t target = relative_target(instruction, address);
    if (!is_branch(instruction))
        return append(out, bytes, instruction->length, instruction->raw.disp.offset, target);
    if (instruction->raw.imm[0].size == 32)
        return append(out, bytes, instruction->length, instruction->raw.imm[0].offset, target);
    if (instruction->opcode == OPCODE_JUMP_SHORT)
        return append_jump(out, target);
    return (instruction->opcode & 0xf0) == 0x70 &&
           append(out, (uint8_t[6]){0x0f, (uint8_t)(instruction->opcode + 0x10)}, 6, 2, target);
}

/* A jump to the entry itself would enter the wrapper again, so that counts too. */
static bool jumps_into(const struct span *code, uint32_t address, size_t size,
                       size_t displaced_bytes)
{
    ZydisDecodedInstruction instruction;
    for (uint32_t at = address; at < address + size; at += instruction.length) {
        if (!decode(code, at, &instruction))
            return true;
        if (is_branch(&instruction) && instruction.mnemonic != ZYDIS_MNEMONIC_CALL &&
            relative_target(&instruction, at) - address < displaced_bytes)
            return true;
    }
    return false;
}

bool detour_plan_entry(const struct span *code, uint32_t address, size_t size,
                       struct plan_detour *out)
{
    *out = (struct plan_detour){0};
    uint32_t at = address;
    for (ZydisDecodedInstruction instruction; at < address + PATCH_BYTES;
         at += instruction.length) {
        if (!decode(code, at, &instruction))
            return false;
        bool is_foreign = at >= address + size && (instruction.mnemonic != ZYDIS_MNEMONIC_NOP ||
                                                   at % FUNCTION_ALIGNMENT == 0);
        bool returns_into_patch = instruction.mnemonic == ZYDIS_MNEMONIC_CALL &&
                                  at + instruction.length < address + PATCH_BYTES;
        if (is_foreign || returns_into_patch ||
            !append_moved(out, &instruction, span_at(code, at, instruction.length), at))
            return false;
    }
    if (!append_jump(out, at) || jumps_into(code, address, size, at - address))
        return false;
    out->address = address;
    out->displaced_bytes = (uint8_t)(at - address);
    memcpy(out->original, span_at(code, address, PATCH_BYTES), PATCH_BYTES);
    return true;
}

/* mov %r15, young_ptr(%r14) */
static uint8_t *encode_save_pointer(uint8_t *at, uint8_t young_ptr_offset)
{
    return young_ptr_offset ? ENCODE(at, 0x4d, 0x89, 0x7e, young_ptr_offset)
                            : ENCODE(at, 0x4d, 0x89, 0x3e);
}

bool detour_plan_return_to_c(const struct span *code, uint32_t address, size_t size,
                             uint8_t young_ptr_offset, struct plan_detour *out)
{
    uint8_t wanted[DETOUR_MAX_PATCH_BYTES];
    size_t wanted_bytes = (size_t)(encode_save_pointer(wanted, young_ptr_offset) - wanted);
    const uint8_t *body = span_at(code, address, size);
    const uint8_t *found = body ? memmem(body, size, wanted, wanted_bytes) : NULL;
    return found && detour_plan_entry(code, address + (uint32_t)(found - body), PATCH_BYTES, out);
}

bool detour_plan_c_call(const struct span *code, uint32_t address, size_t size,
                        uint8_t young_ptr_offset, struct plan_detour *out)
{
    const uint8_t *body = span_at(code, address, size);
    for (int is_call = 0; body && is_call <= (young_ptr_offset != 0); is_call++) {
        /* The pointer is saved; then jmp *%rax on 4.x, call *%rax on 5.x */
        uint8_t wanted[DETOUR_MAX_PATCH_BYTES];
        uint8_t *end = encode_save_pointer(wanted, young_ptr_offset);
        size_t wanted_bytes = (size_t)(ENCODE(end, 0xff, is_call ? 0xd0 : 0xe0) - wanted);
        const uint8_t *found = memmem(body, size, wanted, wanted_bytes);
        if (found) {
            *out = (struct plan_detour){.address = address + (uint32_t)(found - body),
                                        .is_call = (uint8_t)is_call,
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
    for (uint64_t at = address; at < address + size && decode(code, at, &instruction);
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
