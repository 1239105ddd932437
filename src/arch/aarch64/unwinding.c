#include "arch/unwinding.h"

#include "arch/aarch64/instruction.h"

struct native_frame native_frame_of_context(const ucontext_t *context)
{
    struct native_frame frame = {.is_interrupted = true};
    for (int i = 0; i <= REGISTER_LINK; i++)
        frame.registers[i] = context->uc_mcontext.regs[i];
    frame.registers[REGISTER_SP] = context->uc_mcontext.sp;
    frame.registers[REGISTER_PC] = context->uc_mcontext.pc;
    return frame;
}

static uint32_t next_instruction(const struct native_frame *frame, struct peek *peek)
{
    uint32_t word = 0;
    peek_bytes(peek, frame->registers[REGISTER_PC], &word, sizeof word);
    return word;
}

/* ocamlopt lowers the stack pointer, and then stores the link register at the top of the frame. Its
 * table says that both have happened after the first. Returns the frame's size at that store. */
static uintptr_t unfinished_frame_bytes(uint32_t word)
{
    struct access access = access_of(word);
    unsigned last = access.words == 2 ? bits_of(word, 10, 5) : first_register(word);
    bool is_store = access.words && !access.is_load && !access.is_float && !access.base_change &&
                    last == REGISTER_LINK && base_register(word) == REGISTER_SP;
    return is_store ? (uintptr_t)access.offset + access.words * sizeof(uintptr_t) : 0;
}

void native_frame_return(struct native_frame *frame, size_t pushed_bytes, struct peek *peek)
{
    uintptr_t *registers = frame->registers;
    if (pushed_bytes) { /* with the link register, in one pair */
        registers[REGISTER_LINK] = peek_word(peek, registers[REGISTER_SP] + pushed_bytes);
        registers[REGISTER_SP] += pushed_bytes + RETURN_ADDRESS_BYTES;
    } else {
        registers[REGISTER_SP] += unfinished_frame_bytes(next_instruction(frame, peek));
    }
    registers[REGISTER_PC] = return_address_of(registers[REGISTER_LINK]);
    frame->is_interrupted = false;
}

bool native_frame_is_popped(const struct native_frame *frame, bool has_frame_pointers,
                            struct peek *peek)
{
    (void)has_frame_pointers;
    uint32_t pair[2] = {0};
    int64_t added = 0;
    peek_bytes(peek, frame->registers[REGISTER_PC] - sizeof *pair, pair, sizeof pair);
    return pair[1] == INSTRUCTION_RETURN ||
           (adds_constant(pair[0], &added) && first_register(pair[0]) == REGISTER_SP && added < 0 &&
            unfinished_frame_bytes(pair[1]) == (uintptr_t)-added);
}

uintptr_t raise_find_trap(const struct native_frame *frame, size_t handler_offset,
                          struct peek *peek)
{
    (void)handler_offset, (void)peek;
    return frame->registers[REGISTER_TRAP];
}

/* asmcomp/arm64/emit.mlp and arm64.S: mov sp, x26; ldp x26, x16, [sp], 16; br x16 */
bool raise_finish(struct native_frame *frame, bool is_in_routine, struct peek *peek)
{
    (void)is_in_routine;
    const uint32_t pop_trap = 0xa8c143fa;
    uint32_t pair[2] = {0};
    peek_bytes(peek, frame->registers[REGISTER_PC] - sizeof *pair, pair, sizeof pair);
    if (pair[1] == INSTRUCTION_JUMP_TO_X16 && pair[0] == pop_trap)
        frame->registers[REGISTER_PC] = frame->registers[16];
    else if (pair[1] == pop_trap && pair[0] == 0x9100035f)
        raise_enter_handler(frame, frame->registers[REGISTER_SP], peek);
    else
        return false;
    return true;
}
