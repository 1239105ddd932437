#include "arch/initialisers.h"

#include "arch/known_value.h"
#include "arch/x86_64/moving.h"
#include "base/containers.h"

#include <string.h>

struct machine {
    const struct initialiser_reader *reader;
    struct known registers[16];
    int64_t sp; /* from where it was at the entry */
    struct {
        int64_t key;
        struct known value;
    } * stack;
    uint64_t next_pc;
    struct known ignored;
};

static struct known *in_register(struct machine *machine, ZydisRegister name)
{
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    machine->ignored = (struct known){0};
    bool is_general = name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15;
    return is_general ? &machine->registers[name - ZYDIS_REGISTER_RAX] : &machine->ignored;
}

static struct known address_of(struct machine *machine, const ZydisDecodedOperand *operand)
{
    if (operand->mem.index != ZYDIS_REGISTER_NONE)
        return (struct known){0};
    struct known base = operand->mem.base == ZYDIS_REGISTER_RIP
                            ? (struct known){.constant = machine->next_pc}
                            : *in_register(machine, operand->mem.base);
    return known_moved_by(base, operand->mem.disp.value);
}

static struct known value_of(struct machine *machine, const ZydisDecodedOperand *operand)
{
    const struct initialiser_reader *reader = machine->reader;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return *in_register(machine, operand->reg.value);
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (struct known){.constant = operand->imm.value.u};
    if (operand->mem.base == ZYDIS_REGISTER_RSP)
        return hmget(machine->stack, machine->sp + operand->mem.disp.value);
    struct known address = address_of(machine, operand);
    return address.constant
               ? known_load(reader, address, 0, operand->mem.base == ZYDIS_REGISTER_RIP)
               : *in_register(machine, operand->mem.base);
}

static void assign(struct machine *machine, const ZydisDecodedOperand *operand, struct known value)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        *in_register(machine, operand->reg.value) = value;
    else if (operand->mem.base == ZYDIS_REGISTER_RSP)
        hmput(machine->stack, machine->sp + operand->mem.disp.value, value);
    else
        known_store(machine->reader, address_of(machine, operand), value);
}

static void note_allocation(struct machine *machine, uint64_t return_address)
{
    *in_register(machine, ZYDIS_REGISTER_R15) = (struct known){.origin = {return_address, 0}};
}

static void follow_call(struct machine *machine)
{
    struct known result = {.origin = {machine->next_pc, 0}};
    switch (machine->reader->call_at(machine->reader->context, machine->next_pc)) {
    case CALL_ALLOCATOR:
        note_allocation(machine, machine->next_pc);
        return;
    case CALL_FUNCTION:
        memset(machine->registers, 0, sizeof machine->registers);
        break;
    case CALL_WITHOUT_DESCRIPTOR: /* caml_initialize, if its first argument is a known address */
        known_store(machine->reader, *in_register(machine, ZYDIS_REGISTER_RDI),
                    *in_register(machine, ZYDIS_REGISTER_RSI));
        *in_register(machine, ZYDIS_REGISTER_RDI) = result = (struct known){0};
    }
    *in_register(machine, ZYDIS_REGISTER_RAX) = result;
}

static void follow_arithmetic(struct machine *machine, const ZydisDecodedOperand *operands,
                              int sign)
{
    if (operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
        return;
    bool is_constant = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    int64_t bytes = is_constant ? sign * operands[1].imm.value.s : 0;
    struct known *target = in_register(machine, operands[0].reg.value);
    if (operands[0].reg.value == ZYDIS_REGISTER_RSP)
        machine->sp += bytes;
    else
        *target = is_constant ? known_moved_by(*target, bytes) : (struct known){0};
}

static void follow(struct machine *machine, const ZydisDecodedInstruction *instruction,
                   const ZydisDecodedOperand *operands)
{
    enum { CALL_BYTES = 5 };
    const struct initialiser_reader *reader = machine->reader;
    uint64_t stub_end = machine->next_pc + (uint64_t)instruction->raw.imm[0].value.s + CALL_BYTES;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        assign(machine, &operands[0], value_of(machine, &operands[1]));
        break;
    case ZYDIS_MNEMONIC_LEA:
        assign(machine, &operands[0], address_of(machine, &operands[1]));
        break;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        follow_arithmetic(machine, operands, instruction->mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1);
        break;
    case ZYDIS_MNEMONIC_CALL:
        follow_call(machine);
        break;
    case ZYDIS_MNEMONIC_JB:
        if (reader->call_at(reader->context, stub_end) == CALL_ALLOCATOR)
            note_allocation(machine, stub_end);
        break;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
        machine->sp += instruction->mnemonic == ZYDIS_MNEMONIC_POP ? 8 : -8;
        break;
    default:
        if (instruction->operand_count_visible && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            *in_register(machine, operands[0].reg.value) = (struct known){0};
    }
}

void initialiser_read(const struct span *code, uint64_t address, size_t size,
                      const struct initialiser_reader *reader)
{
    struct machine machine = {.reader = reader};
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    for (uint64_t at = address;
         at < address + size && instruction_decode(code, at, &instruction, operands);) {
        at += instruction.length;
        machine.next_pc = reader->bias + at;
        follow(&machine, &instruction, operands);
    }
    hmfree(machine.stack);
}

/* lea target(%rip), to which the linker relaxes a load from the table of offsets. */
static bool is_reference(const struct span *code, uint64_t at, uint64_t target)
{
    enum { LEA = 0x8d, MODE_MASK = 0xc7, FROM_RIP = 5, LENGTH = 6 };
    const uint8_t *bytes = span_at(code, at, LENGTH);
    int32_t distance;
    if (!bytes || bytes[0] != LEA || (bytes[1] & MODE_MASK) != FROM_RIP)
        return false;
    memcpy(&distance, bytes + 2, sizeof distance);
    return at + LENGTH + (uint64_t)(int64_t)distance == target;
}

uint64_t initialiser_find_reference(const struct span *code, uint64_t target, size_t most_distance,
                                    const struct initialiser_reader *reader)
{
    (void)reader;
    for (size_t distance = 1; distance <= most_distance; distance++) {
        if (is_reference(code, target + distance, target))
            return target + distance;
        if (is_reference(code, target - distance, target))
            return target - distance;
    }
    return 0;
}
