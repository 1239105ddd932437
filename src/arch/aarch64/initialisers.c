#include "arch/initialisers.h"

#include "arch/aarch64/instruction.h"
#include "arch/arch.h"
#include "arch/known_value.h"
#include "base/containers.h"

struct machine {
    const struct initialiser_reader *reader;
    struct known registers[32];
    int64_t sp; /* from where it was at the entry */
    struct {
        int64_t key;
        struct known value;
    } * stack;
    uint64_t pc;
};

static void note_allocation(struct machine *machine, uint64_t return_address)
{
    machine->registers[REGISTER_ALLOCATION] = (struct known){.origin = {return_address, 0}};
}

static void follow_call(struct machine *machine)
{
    uint64_t return_address = machine->pc + INSTRUCTION_BYTES;
    struct known *x = machine->registers;
    switch (machine->reader->call_at(machine->reader->context, return_address)) {
    case CALL_ALLOCATOR:
        note_allocation(machine, return_address);
        break;
    case CALL_FUNCTION:
        memset(machine->registers, 0, sizeof machine->registers);
        x[0].origin.return_address = return_address;
        break;
    case CALL_WITHOUT_DESCRIPTOR: /* caml_initialize, if its first argument is a known address */
        known_store(machine->reader, x[0], x[1]);
        x[0] = (struct known){0};
    }
}

static void follow_access(struct machine *machine, uint32_t word, struct access access)
{
    struct known base = machine->registers[base_register(word)];
    struct known *value = &machine->registers[first_register(word)];
    bool is_on_stack = base_register(word) == REGISTER_SP;
    int64_t slot = machine->sp + access.offset;
    machine->sp += is_on_stack ? access.base_change : 0;
    if (access.is_float)
        return;
    if (!access.is_load && is_on_stack)
        hmput(machine->stack, slot, *value);
    else if (!access.is_load)
        known_store(machine->reader, known_moved_by(base, access.offset), *value);
    else if (is_on_stack)
        *value = hmget(machine->stack, slot);
    else /* only adrp, on the way to the table of offsets, gives the start of a page */
        *value = known_load(machine->reader, base, access.offset, base.constant % 4096 == 0);
}

static void follow_addition(struct machine *machine, uint32_t word, int64_t added)
{
    if (first_register(word) != REGISTER_SP)
        machine->registers[first_register(word)] =
            known_moved_by(machine->registers[base_register(word)], added);
    else if (base_register(word) == REGISTER_SP)
        machine->sp += added;
}

static void follow(struct machine *machine, uint32_t word)
{
    const struct initialiser_reader *reader = machine->reader;
    struct known *target = &machine->registers[first_register(word)];
    struct access access = access_of(word);
    int64_t added;
    if (is_direct_call(word) || (word & 0xfffffc1f) == 0xd63f0000 /* blr */) {
        follow_call(machine);
    } else if (condition_distance_bits(word)) {
        uint64_t stub_end = branch_target(word, machine->pc) + INSTRUCTION_BYTES;
        if ((word & 0xff00001f) == 0x54000003 /* b.lo */ &&
            reader->call_at(reader->context, stub_end) == CALL_ALLOCATOR)
            note_allocation(machine, stub_end);
    } else if (access.words) {
        follow_access(machine, word, access);
    } else if (adds_constant(word, &added)) {
        follow_addition(machine, word, added);
    } else if (takes_address(word)) {
        *target = (struct known){.constant = taken_address(word, machine->pc)};
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0 /* mov */) {
        *target = machine->registers[bits_of(word, 16, 5)];
    } else if (bits_of(word, 26, 3) == 4 || bits_of(word, 25, 3) == 5 /* other arithmetic */) {
        *target = (struct known){0};
    }
    machine->registers[REGISTER_SP] = (struct known){0};
}

void initialiser_read(const struct span *code, uint64_t address, size_t size,
                      const struct initialiser_reader *reader)
{
    struct machine machine = {.reader = reader};
    for (uint64_t at = address; at < address + size && span_at(code, at, INSTRUCTION_BYTES);
         at += INSTRUCTION_BYTES) {
        machine.pc = reader->bias + at;
        follow(&machine, instruction_at(code, at));
    }
    hmfree(machine.stack);
}

/* adrp, and then an addition or a load from the table of offsets. */
static bool is_reference(const struct span *code, uint64_t at, uint64_t target,
                         const struct initialiser_reader *reader)
{
    uint32_t first = instruction_at(code, at), second = instruction_at(code, at + sizeof first);
    if (!takes_address(first) || base_register(second) != first_register(first))
        return false;
    uint64_t page = taken_address(first, at);
    struct access access = access_of(second);
    int64_t added;
    if (access.words && access.is_load)
        return reader->constant_at(reader->context,
                                   reader->bias + page + (uint64_t)access.offset) ==
               reader->bias + target;
    return adds_constant(second, &added) && page + (uint64_t)added == target;
}

uint64_t initialiser_find_reference(const struct span *code, uint64_t target, size_t most_distance,
                                    const struct initialiser_reader *reader)
{
    for (size_t distance = INSTRUCTION_BYTES; distance <= most_distance;
         distance += INSTRUCTION_BYTES) {
        if (is_reference(code, target + distance, target, reader))
            return target + distance;
        if (is_reference(code, target - distance, target, reader))
            return target - distance;
    }
    return 0;
}
