#include "arch/x86_64/moving.h"

#include "arch/x86_64/encode.h"
#include "base/macros.h"

bool instruction_decode(const struct span *code, uint64_t address, ZydisDecodedInstruction *out,
                        ZydisDecodedOperand *operands)
{
    const uint8_t *bytes = span_at(code, address, 1);
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return bytes &&
           ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
               &decoder, &context, bytes, code->size - (address - code->address), out)) &&
           (!operands || ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, out, operands,
                                                                 ZYDIS_MAX_OPERAND_COUNT)));
}

uint32_t instruction_target(const ZydisDecodedInstruction *instruction, uint32_t address)
{
    int64_t distance = instruction_is_branch(instruction) ? instruction->raw.imm[0].value.s
                                                          : instruction->raw.disp.value;
    return (uint32_t)(address + instruction->length + distance);
}

bool moved_append_bytes(struct moved_code *out, const uint8_t *bytes, size_t size)
{
    if (out->size_bytes + size > sizeof out->bytes)
        return false;
    memcpy(out->bytes + out->size_bytes, bytes, size);
    out->size_bytes += (uint8_t)size;
    return true;
}

/* Appends an instruction whose 32-bit field at `field` must point to `target`. */
static bool append_aimed(struct moved_code *out, const uint8_t *bytes, size_t size, size_t field,
                         uint32_t target)
{
    size_t start = out->size_bytes;
    if (out->fixup_count == COUNT_OF(out->fixups) || !moved_append_bytes(out, bytes, size))
        return false;
    out->fixups[out->fixup_count++] =
        (struct moved_fixup){target, (uint8_t)(start + field), out->size_bytes};
    return true;
}

bool moved_append_jump(struct moved_code *out, uint32_t target)
{
    return append_aimed(out, (uint8_t[5]){OPCODE_JUMP}, 5, 1, target);
}

bool moved_append_jump_if(struct moved_code *out, unsigned condition, uint32_t target)
{
    return append_aimed(out, (uint8_t[6]){0x0f, (uint8_t)(0x80 | condition)}, 6, 2, target);
}

bool moved_append(struct moved_code *out, const struct span *code,
                  const ZydisDecodedInstruction *instruction, uint32_t address)
{
    const uint8_t *bytes = span_at(code, address, instruction->length);
    if (!(instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE))
        return moved_append_bytes(out, bytes, instruction->length);
    uint32_t target = instruction_target(instruction, address);
    if (!instruction_is_branch(instruction))
        return append_aimed(out, bytes, instruction->length, instruction->raw.disp.offset, target);
    if (instruction->raw.imm[0].size == 32)
        return append_aimed(out, bytes, instruction->length, instruction->raw.imm[0].offset,
                            target);
    if (instruction->opcode == OPCODE_JUMP_SHORT)
        return moved_append_jump(out, target);
    return (instruction->opcode & 0xf0) == 0x70 &&
           moved_append_jump_if(out, instruction->opcode & 0x0f, target);
}
