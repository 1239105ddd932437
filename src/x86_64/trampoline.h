/* Writes the code that the agent diverts the program to. It all lies within 2 GB of the module
 * whose load address is `bias`, and none of it touches the stack: OCaml 4 only turns a fault into
 * Stack_overflow in its own code, and a fiber has no room to spare. */
#pragma once

#include "wire/plan.h"

#include <stddef.h>

enum {
    TRAMPOLINE_MAX_BYTES = 36,
    TRAMPOLINE_COLD_BYTES = 12,
    TRAMPOLINE_COMMON_BYTES = 16,
    DETOUR_MAX_BYTES = 80,
    DETOUR_CODE_OFFSET = 16, /* of the displaced code */
};

struct trampoline_writer {
    uint8_t *hot;  /* where the next trampoline goes */
    uint8_t *cold; /* and its way to the slow path */
    uint8_t *common;
    uintptr_t bias;
    uint8_t young_limit_offset;
};

/* Writes what all of a module's trampolines share, at `writer->common`. */
void trampoline_write_common(struct trampoline_writer *writer, void (*slow_path)(void));

/* Writes a trampoline that counts down at `countdown_offset` in the thread's block, then allocates
 * as the site would have. Returns its address. */
uint8_t *trampoline_write(struct trampoline_writer *writer, const struct plan_site *site,
                          uint32_t countdown_offset);

/* For the slow path, which is given the address that the trampoline would have gone on from. */
uint32_t trampoline_countdown_offset(const uint8_t *next);

/* Where to go on from instead, once the slow path has done the site's allocation itself. */
uintptr_t trampoline_exit(const uint8_t *common, const struct plan_site *site, uintptr_t bias);

/* The bytes that lead from a site to its trampoline. */
void trampoline_patch(uint8_t out[PATCH_BYTES], const struct plan_site *site, uintptr_t bias,
                      const uint8_t *trampoline);

/* Writes DETOUR_MAX_BYTES at `at`: a way on to `replacement`, and the displaced code. Gives the
 * bytes that lead there, and returns what to call to run the original function. */
void *detour_write(uint8_t *at, const struct plan_detour *detour, uintptr_t bias,
                   const void *replacement, uint8_t patch[DETOUR_MAX_PATCH_BYTES]);

static inline size_t detour_patch_bytes(const struct plan_detour *detour)
{
    return PATCH_BYTES + detour->is_call;
}
