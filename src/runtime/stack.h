/* Steps along an OCaml stack: backtrace_nat.c, caml/stack.h and caml/fiber.h. */
#pragma once

#include "arch/arch.h"
#include "runtime/state.h"

/* struct stack_info, and the struct stack_handler at the fiber's upper end. */
struct fiber {
    char *sp;
    void *exception_handler;
    struct fiber_handler {
        uintptr_t handlers[3];
        struct fiber *parent;
    } * handler;
};

/* STACK_ENTRY_LINK_BYTES above where OCaml was entered from C lies, on 4.x, the sp of the OCaml
 * code behind that; on 5.x a struct c_stack_link, which points to the one before it. Either may be
 * NULL. */
enum { STACK_PREVIOUS_LINK_BYTES = 16 };

/* Where the fiber that begins at `sp` keeps its parent. */
static inline uintptr_t stack_parent_slot(uintptr_t sp)
{
    return sp + STACK_BOUNDARY_BYTES + offsetof(struct fiber_handler, parent);
}

/* A frame, as its descriptor sees it: `pc` is a return address, `sp` the stack pointer there. */
struct stack_cursor {
    uintptr_t pc; /* 0 at the end of the stack */
    char *sp;
    char *start, *end;   /* nothing outside is read */
    struct fiber *fiber; /* 5.x */
};

static inline void stack_load_pc(struct stack_cursor *cursor)
{
    cursor->pc = cursor->sp <= cursor->end
                     ? *(uintptr_t *)(cursor->sp - RETURN_ADDRESS_BYTES) & RETURN_ADDRESS_MASK
                     : 0;
}

static inline struct stack_cursor stack_of_fiber(const struct runtime *runtime, struct fiber *fiber)
{
    if (!fiber)
        return (struct stack_cursor){0};
    struct stack_cursor cursor = {
        .sp = fiber->sp + runtime->fiber_top_bytes, .end = (char *)fiber->handler, .fiber = fiber};
    stack_load_pc(&cursor);
    return cursor;
}

/* The OCaml frame that called the C code, or the collector, that is running now. */
static inline struct stack_cursor stack_of_caller(const struct runtime *runtime,
                                                  struct caml_state *state)
{
    if (runtime->layout.has_fibers)
        return stack_of_fiber(runtime, (struct fiber *)STATE_FIELD(runtime, state, current_stack));
    char *sp = (char *)STATE_FIELD(runtime, state, bottom_of_stack);
    return (struct stack_cursor){.pc = sp ? STATE_FIELD(runtime, state, last_return_address) : 0,
                                 .sp = sp,
                                 .end = (char *)UINTPTR_MAX};
}

/* A frame of the OCaml code that is running now. */
static inline struct stack_cursor stack_at(const struct runtime *runtime, struct caml_state *state,
                                           uintptr_t pc, char *sp)
{
    struct stack_cursor cursor = {.pc = pc, .sp = sp, .end = (char *)UINTPTR_MAX};
    if (runtime->layout.has_fibers) {
        cursor.fiber = (struct fiber *)STATE_FIELD(runtime, state, current_stack);
        cursor.end = (char *)cursor.fiber->handler;
    }
    return cursor;
}

/* The same for C code that may have been called as [@@noalloc], which leaves an earlier call in the
 * state. The frames may then be wrong, but a walk stays within the stack. */
static inline struct stack_cursor stack_of_likely_caller(const struct runtime *runtime,
                                                         struct caml_state *state)
{
    struct stack_cursor cursor = stack_of_caller(runtime, state);
    if (runtime->layout.has_fibers)
        return cursor;
    cursor.start = __builtin_frame_address(0);
    cursor.end = (char *)STATE_FIELD(runtime, state, top_of_stack);
    return cursor.sp > cursor.start && cursor.sp <= cursor.end ? cursor : (struct stack_cursor){0};
}

/* From that frame to the upper end of its stack or, on 5.x, of its fiber. */
static inline size_t stack_depth_bytes(const struct runtime *runtime, struct caml_state *state,
                                       struct stack_cursor from)
{
    const char *end =
        runtime->layout.has_fibers ? from.end : (char *)STATE_FIELD(runtime, state, top_of_stack);
    return from.pc && end > from.sp ? (size_t)(end - from.sp) : 0;
}

/* The memory of the stack that is running now: on 5.x the whole fiber, used or not. */
static inline size_t stack_size_bytes(const struct runtime *runtime, struct caml_state *state)
{
    if (!runtime->layout.has_fibers)
        return stack_depth_bytes(runtime, state, stack_of_caller(runtime, state));
    const struct fiber *fiber = (struct fiber *)STATE_FIELD(runtime, state, current_stack);
    return fiber ? (size_t)((char *)fiber->handler - (char *)fiber) : 0;
}

static inline void stack_leave_frame(struct stack_cursor *cursor, size_t frame_bytes)
{
    cursor->sp += frame_bytes;
    stack_load_pc(cursor);
}

/* From where OCaml was entered, or a fiber began, to the OCaml frame behind that. */
static inline void stack_cross_boundary(const struct runtime *runtime, struct stack_cursor *cursor)
{
    if (!runtime->layout.has_fibers) {
        const uintptr_t *link = (const uintptr_t *)(cursor->sp + STACK_ENTRY_LINK_BYTES);
        cursor->sp = (char *)link[0];
        cursor->pc = cursor->sp > cursor->start && cursor->sp <= cursor->end ? link[1] : 0;
    } else if (cursor->sp + STACK_BOUNDARY_BYTES == cursor->end) {
        *cursor = stack_of_fiber(runtime, cursor->fiber->handler->parent);
    } else {
        stack_leave_frame(cursor, STACK_BOUNDARY_BYTES + runtime->fiber_top_bytes);
    }
}
