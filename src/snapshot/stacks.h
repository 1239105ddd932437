/* Lists the values on OCaml stacks, in an image: as runtime/stack.h steps in a live process. */
#pragma once

#include "snapshot/code.h"
#include "snapshot/image.h"
#include "snapshot/runtime_roots.h"

/* A frame of the standard library counts as the user's frame that called it. */
struct stack_value {
    uint64_t value;
    const struct code_frame *frame; /* NULL if the stack has no frame */
};

struct stack_contents {
    struct stack_value *values;         /* stb_ds array, which the next reading reuses */
    const struct code_frame *innermost; /* likewise the user's, if there is one */
    uint64_t bytes, fibers, outermost;  /* the last of those fibers */
};

enum stack_reading { STACK_WHOLE, STACK_WITHOUT_INNERMOST_FRAME, STACK_UNREADABLE };

/* A fiber's parents are read with it. */
enum stack_reading stack_read(struct stack_contents *out, struct image *image, struct code *code,
                              const struct stack_start *start);

/* From the sp that a fiber has saved to its innermost frame. */
uint64_t stack_top_bytes(const struct subject *subject);

/* The memory that was allocated for one fiber. */
uint64_t fiber_bytes(uint64_t fiber, uint64_t handler);
