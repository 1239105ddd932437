/* Walks OCaml stacks into frame ids, and sends them. Direct recursion is recorded once, and of a
 * long ladder of mutual recursion only the ends. */
#pragma once

#include "agent/domain/domain.h"
#include "runtime/stack.h"

/* What a walk needs to know of a return address. */
struct frame_summary {
    uintptr_t pc;
    uint32_t id;
    uint16_t frame_bytes;
    uint8_t role; /* enum plan_frame_role */
};

/* On 5.x a callback from C detaches its fiber's parent for a while. Keep one of these on the C
 * stack meanwhile, so that walks can go on past it. */
struct hidden_parent {
    struct fiber *fiber;
    struct hidden_parent *outer;
};

void stacks_begin_callback(struct hidden_parent *hidden);
void stacks_end_callback(const struct hidden_parent *hidden);

/* The calling thread's, innermost first. */
const struct hidden_parent *stacks_hidden_parents(void);

/* Fills `out` from the plans and returns it, or returns NULL. Async-signal-safe. */
const struct frame_summary *stacks_summarise(struct frame_summary *out, uintptr_t pc);

/* NULL if `pc` is not a return address in known OCaml code. Valid until the next lookup. */
const struct frame_summary *stacks_look_up(struct domain *domain, uintptr_t pc);

/* The OCaml frame that called the C code that is running; none if the domain has no stack. */
struct stack_cursor stacks_caller(const struct domain *domain);

void stacks_walk(struct domain *domain, struct stack_cursor from);

/* Whether that walk was cut before it got out of one function and what that calls. */
bool stacks_ended_in_recursion(struct domain *domain);

/* Leaves out the innermost frames, and goes on to the root however deep that is. */
void stacks_walk_from_depth(struct domain *domain, struct stack_cursor from, size_t depth_bytes);

/* Sends a record with the stack last walked, filling in its header's count and `stack`. */
bool stacks_push(struct domain *domain, struct record_header *record, struct record_stack *stack,
                 size_t record_bytes);

void stacks_push_clue(struct domain *domain, enum clue_kind kind, uint64_t weight);
