/* A thread's registers, and the ways out of a function that OCaml's unwind tables do not describe.
 * A raise, for one, cuts the stack back to its handler before it jumps there. */
#pragma once

#include "arch/arch.h"
#include "base/peek.h"

#include <ucontext.h>

struct native_frame {
    uintptr_t registers[REGISTER_COUNT];
    bool is_interrupted; /* the pc is that of the next instruction to run, not a return address */
};

struct native_frame native_frame_of_context(const ucontext_t *context);

/* An address within the instruction that the frame is at. */
static inline uintptr_t native_frame_instruction(const struct native_frame *frame)
{
    return frame->registers[REGISTER_PC] - !frame->is_interrupted;
}

/* Leaves a function that has made no frame, and whose caller has pushed `pushed_bytes` for it. */
void native_frame_return(struct native_frame *frame, size_t pushed_bytes, struct peek *peek);

/* Whether an interrupted frame is down to its return address: it is about to return or, in a build
 * with frame pointers, has popped its own to make a tail call. */
bool native_frame_is_popped(const struct native_frame *frame, bool has_frame_pointers,
                            struct peek *peek);

/* The innermost trap, in one of the routines that raise. The offset is in the domain state. */
uintptr_t raise_find_trap(const struct native_frame *frame, size_t handler_offset,
                          struct peek *peek);

/* Moves `frame` to the start of the handler whose trap, a link and an address, lies at `trap`. */
static inline void raise_enter_handler(struct native_frame *frame, uintptr_t trap,
                                       struct peek *peek)
{
    frame->registers[REGISTER_PC] = peek_word(peek, trap + sizeof trap);
    frame->registers[REGISTER_SP] = trap + 2 * sizeof trap;
    frame->is_interrupted = true;
}

/* Does that if an interrupted frame has cut the stack already. */
bool raise_finish(struct native_frame *frame, bool is_in_routine, struct peek *peek);
