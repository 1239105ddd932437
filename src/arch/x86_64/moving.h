/* Decodes instructions, and rewrites them to run at another address. For the recorder only. */
#pragma once

#include "arch/arch.h"
#include "base/span.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>

/* `operands` has room for ZYDIS_MAX_OPERAND_COUNT, or is NULL. */
bool instruction_decode(const struct span *code, uint64_t address, ZydisDecodedInstruction *out,
                        ZydisDecodedOperand *operands);

static inline bool instruction_is_branch(const ZydisDecodedInstruction *instruction)
{
    return instruction->raw.imm[0].is_relative;
}

/* Of a branch, or of an operand that is relative to the pc. */
uint32_t instruction_target(const ZydisDecodedInstruction *instruction, uint32_t address);

/* These return false if `out` is full, or the instruction cannot be moved. */
bool moved_append_bytes(struct moved_code *out, const uint8_t *bytes, size_t size);
bool moved_append_jump(struct moved_code *out, uint32_t target);
bool moved_append_jump_if(struct moved_code *out, unsigned condition, uint32_t target);
bool moved_append(struct moved_code *out, const struct span *code,
                  const ZydisDecodedInstruction *instruction, uint32_t address);
