#include "unwind/cfi.h"

#include "base/macros.h"

#include <dwarf.h>

/* Once it has failed, it reads zeros. */
struct cursor {
    uintptr_t at, end;
    struct peek *peek;
    bool has_failed;
};

/* A function's entry, with what it shares with others. */
struct entry {
    uintptr_t start, size;
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t pointer_encoding;
    bool has_extra_data, is_signal_frame;
    struct cursor common_program, program;
};

static inline uint64_t read_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor->has_failed = cursor->has_failed || cursor->at + size > cursor->end ||
                         !peek_bytes(cursor->peek, cursor->at, &value, size);
    cursor->at += size;
    return value;
}

static uint8_t read_byte(struct cursor *cursor)
{
    return (uint8_t)read_fixed(cursor, 1);
}

static int64_t read_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
        uint8_t byte = read_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)value - (is_signed && byte & 0x40 ? 1LL << (shift + 7) : 0);
    }
    cursor->has_failed = true;
    return 0;
}

static uintptr_t read_pointer(struct cursor *cursor, uint8_t encoding)
{
    uintptr_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? cursor->at : 0;
    switch (encoding & 0x0f) {
    case DW_EH_PE_sdata4:
        return base + (uintptr_t)(int32_t)read_fixed(cursor, 4);
    case DW_EH_PE_udata4:
        return base + read_fixed(cursor, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_sdata8:
    case DW_EH_PE_udata8:
        return base + read_fixed(cursor, 8);
    default:
        cursor->has_failed = true;
        return 0;
    }
}

/* A cursor on the next `size` bytes, which `cursor` skips. */
static struct cursor split(struct cursor *cursor, uint64_t size)
{
    cursor->has_failed |= cursor->at + size > cursor->end;
    cursor->at += size;
    return (struct cursor){cursor->at - size, cursor->at, cursor->peek, cursor->has_failed};
}

static struct cursor open_record(uintptr_t address, struct peek *peek)
{
    struct cursor cursor = {address, UINTPTR_MAX, peek, false};
    return split(&cursor, read_fixed(&cursor, 4));
}

/* The last function that starts at or before `pc`, or 0. Every linker writes this one form. */
static uintptr_t search_index(uintptr_t index, uintptr_t pc, struct peek *peek)
{
    struct {
        uint8_t version, section_encoding, count_encoding, table_encoding;
        int32_t section;
        uint32_t count;
    } header;
    if (!peek_bytes(peek, index, &header, sizeof header) ||
        (header.version != 1 && header.version != CFI_FAR_INDEX) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return 0;
    uintptr_t found = 0, base = header.version == 1 ? index : peek_word(peek, index - sizeof base);
    for (size_t low = 0, high = header.count; low < high;) {
        size_t middle = (low + high) / 2;
        int32_t pair[2];
        if (!peek_bytes(peek, index + sizeof header + middle * sizeof pair, pair, sizeof pair))
            return 0;
        if (base + (uintptr_t)pair[0] <= pc) {
            found = base + (uintptr_t)pair[1];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static bool read_common_entry(struct entry *entry, struct cursor cursor)
{
    if (read_fixed(&cursor, 4) != 0 || read_byte(&cursor) > 3)
        return false;
    struct cursor letters = cursor;
    while (read_byte(&cursor))
        continue;
    entry->code_factor = (uint64_t)read_leb128(&cursor, false);
    entry->data_factor = read_leb128(&cursor, true);
    if (read_byte(&cursor) != REGISTER_LINK)
        return false;
    struct cursor data = {.has_failed = false};
    for (uint8_t letter; (letter = read_byte(&letters));) {
        if (letter == 'z') {
            entry->has_extra_data = true;
            data = split(&cursor, (uint64_t)read_leb128(&cursor, false));
        } else if (letter == 'R') {
            entry->pointer_encoding = read_byte(&data);
        } else if (letter == 'P') {
            read_pointer(&data, read_byte(&data));
        } else if (letter == 'L') {
            read_byte(&data);
        } else if (letter == 'S') {
            entry->is_signal_frame = true;
        } else if (letter != 'B' && letter != 'G') { /* which key signs, and tagged memory */
            return false;
        }
    }
    entry->common_program = cursor;
    return !cursor.has_failed && !data.has_failed;
}

static bool read_entry(struct entry *entry, uintptr_t address, struct peek *peek)
{
    struct cursor cursor = open_record(address, peek);
    uintptr_t here = cursor.at;
    *entry = (struct entry){0};
    if (!read_common_entry(entry, open_record(here - read_fixed(&cursor, 4), peek)))
        return false;
    entry->start = read_pointer(&cursor, entry->pointer_encoding);
    entry->size = read_pointer(&cursor, entry->pointer_encoding & 0x0f);
    if (entry->has_extra_data)
        split(&cursor, (uint64_t)read_leb128(&cursor, false));
    entry->program = cursor;
    return !cursor.has_failed;
}

struct machine {
    const struct entry *entry;
    struct cfi_scratch *scratch;
    struct cursor program;
    uintptr_t location;
    size_t remembered;
};

static int32_t read_operand(struct machine *machine)
{
    return (int32_t)read_leb128(&machine->program, false);
}

static struct cfi_rule read_offset_rule(struct machine *machine, bool is_signed)
{
    int64_t factored = (int32_t)read_leb128(&machine->program, is_signed);
    return (struct cfi_rule){RULE_OFFSET,
                             (int32_t)(factored * (int32_t)machine->entry->data_factor)};
}

static struct cfi_rule read_expression_rule(struct machine *machine)
{
    struct cfi_rule rule = {RULE_EXPRESSION,
                            (int32_t)(machine->program.at - machine->entry->start)};
    split(&machine->program, (uint32_t)read_operand(machine));
    return rule;
}

/* Obeys an instruction that is about one register. */
static bool set_rule(struct machine *machine, uint8_t opcode, uint32_t number)
{
    struct cfi_rule rule = {RULE_SAME, 0};
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        rule = read_offset_rule(machine, opcode == DW_CFA_offset_extended_sf);
        break;
    case DW_CFA_restore_extended:
        rule = machine->scratch->initial.rules[number % REGISTER_COUNT];
        break;
    case DW_CFA_undefined:
        rule.kind = RULE_UNDEFINED;
        break;
    case DW_CFA_register:
        rule = (struct cfi_rule){RULE_REGISTER, read_operand(machine)};
        break;
    case DW_CFA_expression:
        rule = read_expression_rule(machine);
        break;
    case DW_CFA_same_value:
        break;
    default:
        return false;
    }
    if (number < REGISTER_COUNT)
        machine->scratch->row.rules[number] = rule;
    return true;
}

static bool obey(struct machine *machine, uint8_t opcode)
{
    struct cfi_scratch *scratch = machine->scratch;
    struct cfi_row *row = &scratch->row;
    switch (opcode) {
    case DW_CFA_advance_loc ... DW_CFA_advance_loc + 63:
        machine->location += opcode % 64 * machine->entry->code_factor;
        return true;
    case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
        machine->location += machine->entry->code_factor *
                             read_fixed(&machine->program, 1U << (opcode - DW_CFA_advance_loc1));
        return true;
    case DW_CFA_offset ... DW_CFA_offset + 63:
        return set_rule(machine, DW_CFA_offset_extended, opcode % 64);
    case DW_CFA_restore ... DW_CFA_restore + 63:
        return set_rule(machine, DW_CFA_restore_extended, opcode % 64);
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_register:
        row->base = (struct cfi_rule){RULE_REGISTER, read_operand(machine)};
        if (opcode == DW_CFA_def_cfa)
            row->base_offset = read_operand(machine);
        return true;
    case DW_CFA_def_cfa_offset:
        row->base_offset = read_operand(machine);
        return true;
    case DW_CFA_def_cfa_offset_sf:
        row->base_offset = read_offset_rule(machine, true).operand;
        return true;
    case DW_CFA_def_cfa_expression:
        row->base = read_expression_rule(machine);
        return true;
    case DW_CFA_remember_state:
        if (machine->remembered == COUNT_OF(scratch->remembered))
            return false;
        scratch->remembered[machine->remembered++] = *row;
        return true;
    case DW_CFA_restore_state:
        if (machine->remembered == 0)
            return false;
        *row = scratch->remembered[--machine->remembered];
        return true;
    case DW_CFA_GNU_args_size:
        read_operand(machine);
        return true;
    case DW_CFA_GNU_window_save: /* which also says that the return address is signed */
    case DW_CFA_nop:
        return true;
    default:
        return set_rule(machine, opcode, (uint32_t)read_operand(machine));
    }
}

static bool run_to(struct machine *machine, struct cursor program, uintptr_t pc)
{
    machine->program = program;
    while (machine->program.at < program.end && machine->location <= pc)
        if (!obey(machine, read_byte(&machine->program)) || machine->program.has_failed)
            return false;
    return true;
}

/* Knows what compilers, linkers, libc and OCaml 5 use. Returns 0 on anything else. */
static uintptr_t evaluate(uintptr_t expression, const struct native_frame *frame, uintptr_t initial,
                          struct peek *peek)
{
    struct cursor whole = {expression, UINTPTR_MAX, peek, false};
    struct cursor code = split(&whole, (uint64_t)read_leb128(&whole, false));
    uintptr_t stack[8] = {initial}, *top = stack;
    while (code.at < code.end && !code.has_failed && top < stack + COUNT_OF(stack) - 1) {
        uint8_t opcode = read_byte(&code);
        if (opcode >= DW_OP_breg0 && opcode < DW_OP_breg0 + REGISTER_COUNT) {
            *++top = frame->registers[opcode - DW_OP_breg0] + (uintptr_t)read_leb128(&code, true);
        } else if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) {
            *++top = opcode - DW_OP_lit0;
        } else if (opcode == DW_OP_deref) {
            *top = peek_word(peek, *top);
        } else if (opcode == DW_OP_plus_uconst) {
            *top += (uintptr_t)read_leb128(&code, false);
        } else if (top > stack && (opcode == DW_OP_plus || opcode == DW_OP_and)) {
            top--;
            *top = opcode == DW_OP_plus ? top[0] + top[1] : top[0] & top[1];
        } else if (top > stack && (opcode == DW_OP_ge || opcode == DW_OP_shl)) {
            top--;
            *top = opcode == DW_OP_ge ? top[0] >= top[1] : top[0] << top[1] % 64;
        } else {
            return 0;
        }
    }
    return code.at == code.end && !code.has_failed ? *top : 0;
}

/* 0 if it is unknown. */
static uintptr_t value_of(struct cfi_rule rule, const struct native_frame *frame, uintptr_t base,
                          uintptr_t function, struct peek *peek)
{
    if (rule.kind == RULE_OFFSET)
        return peek_word(peek, base + (uintptr_t)rule.operand);
    if (rule.kind == RULE_EXPRESSION)
        return peek_word(peek, evaluate(function + (uintptr_t)rule.operand, frame, base, peek));
    bool is_register = rule.kind == RULE_REGISTER && (uint32_t)rule.operand < REGISTER_COUNT;
    return is_register ? frame->registers[rule.operand] : 0;
}

enum cfi_result cfi_step(struct native_frame *frame, uintptr_t index, struct peek *peek,
                         struct cfi_scratch *scratch)
{
    uintptr_t pc = native_frame_instruction(frame);
    struct entry entry;
    scratch->function = 0;
    if (!read_entry(&entry, search_index(index, pc, peek), peek) || pc - entry.start >= entry.size)
        return CFI_UNKNOWN;
    scratch->function = entry.start;
    struct machine machine = {.entry = &entry, .scratch = scratch, .location = entry.start};
    const struct cfi_row *row = &scratch->row;
    scratch->initial = scratch->row = (struct cfi_row){0};
    if (!run_to(&machine, entry.common_program, pc))
        return CFI_UNKNOWN;
    scratch->initial = *row;
    if (!run_to(&machine, entry.program, pc))
        return CFI_UNKNOWN;
    if (row->rules[REGISTER_LINK].kind == RULE_UNDEFINED)
        return CFI_OUTERMOST;

    uintptr_t base =
        row->base.kind == RULE_EXPRESSION
            ? evaluate(entry.start + (uintptr_t)row->base.operand, frame, 0, peek)
            : value_of(row->base, frame, 0, entry.start, peek) + (uintptr_t)row->base_offset;
    struct native_frame caller = *frame;
    caller.registers[REGISTER_SP] = base;
    caller.registers[REGISTER_PC] = 0;
    caller.is_interrupted = entry.is_signal_frame;
    for (int i = 0; i < REGISTER_COUNT; i++)
        if (row->rules[i].kind != RULE_SAME)
            caller.registers[i] = value_of(row->rules[i], frame, base, entry.start, peek);
    caller.registers[REGISTER_PC] = return_address_of(caller.registers[REGISTER_LINK]);
    *frame = caller;
    return caller.registers[REGISTER_PC] ? CFI_STEPPED : CFI_UNKNOWN;
}
