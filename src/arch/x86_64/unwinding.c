#include "arch/unwinding.h"

struct native_frame native_frame_of_context(const ucontext_t *context)
{
    static const uint8_t order[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    struct native_frame frame = {.is_interrupted = true};
    for (int i = 0; i < REGISTER_COUNT; i++)
        frame.registers[i] = (uintptr_t)context->uc_mcontext.gregs[order[i]];
    return frame;
}

void native_frame_return(struct native_frame *frame, size_t pushed_bytes, struct peek *peek)
{
    uintptr_t slot = frame->registers[REGISTER_SP] + pushed_bytes;
    frame->registers[REGISTER_PC] = peek_word(peek, slot);
    frame->registers[REGISTER_SP] = slot + RETURN_ADDRESS_BYTES;
    frame->is_interrupted = false;
}

uintptr_t raise_find_trap(const struct native_frame *frame, size_t handler_offset,
                          struct peek *peek)
{
    return peek_word(peek, frame->registers[REGISTER_OCAML_STATE] + handler_offset);
}

/* asmcomp/amd64/emit.mlp and amd64.S pop the link into the domain state, and then return, or pop
 * the address and jump to it. */
bool raise_finish(struct native_frame *frame, bool is_in_routine, struct peek *peek)
{
    static const uint8_t pop_link[] = {0x41, 0x8f, 0x46};
    static const uint8_t pop_and_jump[] = {0x41, 0x5b, 0x41, 0xff, 0xe3}, ret = 0xc3;
    uint8_t around[11], *code = around + 2;
    uintptr_t sp = frame->registers[REGISTER_SP];
    if (!peek_bytes(peek, frame->registers[REGISTER_PC] - 2, around, sizeof around))
        return false;
    if (memcmp(code, pop_link, sizeof pop_link) == 0 &&
        memcmp(code + 4, pop_and_jump, sizeof pop_and_jump) == 0)
        raise_enter_handler(frame, sp, peek);
    else if (memcmp(code, pop_and_jump, sizeof pop_and_jump) == 0 ||
             (is_in_routine && *code == ret))
        raise_enter_handler(frame, sp - 8, peek);
    else if (memcmp(around, pop_and_jump, sizeof pop_and_jump) == 0)
        raise_enter_handler(frame, sp - 16, peek);
    else
        return false;
    return true;
}

bool native_frame_is_popped(const struct native_frame *frame, bool has_frame_pointers,
                            struct peek *peek)
{
    uint8_t around[3], *code = around + 1;
    if (!peek_bytes(peek, frame->registers[REGISTER_PC] - 1, around, sizeof around))
        return false;
    bool is_jump = *code == 0xe9 || (*code == 0xff && (code[1] & 0xf8) == 0xe0);
    return *code == 0xc3 || (has_frame_pointers && around[0] == 0x5d && is_jump);
}
