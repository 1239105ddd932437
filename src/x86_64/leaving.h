/* Ways out of a function that OCaml's unwind tables do not describe. A raise, for one, cuts the
 * stack back to its handler before it jumps there. */
#pragma once

#include "x86_64/cfi.h"

/* Moves `frame` to the start of the handler whose trap, a link and an address, lies at `trap`. */
static inline void raise_enter_handler(struct cfi_frame *frame, uintptr_t trap, struct peek *peek)
{
    frame->registers[CFI_PC] = peek_word(peek, trap + 8);
    frame->registers[CFI_SP] = trap + 16;
    frame->is_interrupted = true;
}

/* Does that if an interrupted frame has cut the stack already: asmcomp/amd64/emit.mlp and amd64.S
 * pop the link into the domain state, and then return, or pop the address and jump to it. */
static inline bool raise_finish(struct cfi_frame *frame, bool is_in_routine, struct peek *peek)
{
    static const uint8_t pop_link[] = {0x41, 0x8f, 0x46};
    static const uint8_t pop_and_jump[] = {0x41, 0x5b, 0x41, 0xff, 0xe3}, ret = 0xc3;
    uint8_t around[11], *code = around + 2;
    uintptr_t sp = frame->registers[CFI_SP];
    if (!peek_bytes(peek, frame->registers[CFI_PC] - 2, around, sizeof around))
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

/* Whether an interrupted frame is down to its return address: it is about to return or, in a build
 * with frame pointers, has popped its own to make a tail call. */
static inline bool frame_is_popped(const struct cfi_frame *frame, bool has_frame_pointers,
                                   struct peek *peek)
{
    uint8_t around[3], *code = around + 1;
    if (!peek_bytes(peek, frame->registers[CFI_PC] - 1, around, sizeof around))
        return false;
    bool is_jump = *code == 0xe9 || (*code == 0xff && (code[1] & 0xf8) == 0xe0);
    return *code == 0xc3 || (has_frame_pointers && around[0] == 0x5d && is_jump);
}
