/* Writes the code that allocation sites are diverted to. It all lies within 2 GB of the module
 * whose load address is `bias`, and none of it writes to the stack: OCaml 4 only turns a fault into
 * Stack_overflow in its own code, and a fiber has no room to spare. The site's own call is safe,
 * since any site may call the collector.
 *
 * A site calls a trampoline that all sites of its size share, and its return address picks the
 * countdown. A trampoline for each site would crowd the program out of the instruction cache. A
 * site in a tight loop, where a call would double the time, jumps to a copy of the loop instead. */
#pragma once

#include "wire/plan.h"

#include <stddef.h>

enum {
    TRAMPOLINE_BYTES = 64,
    TRAMPOLINE_COMMON_BYTES = 64,
};

struct trampoline_context {
    uint8_t *common;
    uintptr_t bias, code_start;
    uint32_t countdowns_offset; /* of the module's first, in the thread's block */
    uint8_t young_limit_offset;
};

/* Writes what all of a module's trampolines share, at `context->common`. */
void trampoline_write_common(const struct trampoline_context *context, void (*slow_path)(void));

/* Writes code that counts down for its caller, then allocates as that would have. */
void trampoline_write(const struct trampoline_context *context, uint8_t *at,
                      const struct plan_trampoline *trampoline);

void trampoline_write_loop(const struct trampoline_context *context, struct loop_copy *at,
                           const struct plan_loop *loop, uint32_t countdown);

/* Where a shared trampoline goes on from, once the slow path has done its allocation. */
const uint8_t *trampoline_exit(const uint8_t *common);
