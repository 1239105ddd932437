#include "arch/surveying.h"

#include "arch/x86_64/moving.h"
#include "base/containers.h"

static void add(struct code_use **uses, enum use_kind kind, int64_t value)
{
    arrput(*uses, ((struct code_use){kind, value}));
}

static void add_operands(struct code_use **uses, const ZydisDecodedInstruction *instruction,
                         uint32_t address)
{
    enum { NO_BASE = 5, HAS_INDEX = 4 };
    bool is_absolute = instruction->raw.modrm.mod == 0 && instruction->raw.modrm.rm == HAS_INDEX &&
                       instruction->raw.sib.base == NO_BASE;
    if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE)
        add(uses, USE_NUMBER, instruction_target(instruction, address));
    else if (instruction->raw.disp.size)
        add(uses, is_absolute ? USE_NUMBER : USE_OFFSET, instruction->raw.disp.value);
    if (instruction->raw.imm[0].size >= 32)
        add(uses, USE_NUMBER, (int32_t)instruction->raw.imm[0].value.s);
    if (instruction->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS)
        add(uses, USE_THREAD_POINTER, 0);
}

struct code_use *function_list_uses(const struct span *code, uint32_t address, size_t size)
{
    struct code_use *uses = NULL;
    ZydisDecodedInstruction instruction;
    for (uint32_t at = address;
         at < address + size && instruction_decode(code, at, &instruction, NULL);
         at += instruction.length) {
        if (instruction_is_branch(&instruction)) {
            uint32_t target = instruction_target(&instruction, at);
            if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL || target - address >= size)
                add(&uses, USE_CALL, target);
            continue;
        }
        add_operands(&uses, &instruction, at);
        if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL ||
            instruction.mnemonic == ZYDIS_MNEMONIC_JMP)
            add(&uses, USE_INDIRECT_CALL, 0);
    }
    return uses;
}
