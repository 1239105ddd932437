/* Diverts a function of the runtime to the agent. */
#pragma once

#include "wire/plan.h"

enum {
    DETOUR_CODE_OFFSET = 16, /* of the displaced code */
    DETOUR_MAX_BYTES = DETOUR_CODE_OFFSET + DETOUR_MAX_CODE_BYTES,
};

/* Writes DETOUR_MAX_BYTES at `at`: a way on to `replacement`, and the displaced code. Gives the
 * bytes that lead there, and returns what to call to run the original function. */
void *detour_write(uint8_t *at, const struct plan_detour *detour, uintptr_t bias,
                   const void *replacement, uint8_t patch[DETOUR_MAX_PATCH_BYTES]);

static inline size_t detour_patch_bytes(const struct plan_detour *detour)
{
    return PATCH_BYTES + detour->is_call;
}

/* Copies moved code to where it will run, in a module that is loaded at `bias`. */
void moved_code_place(uint8_t *at, const struct plan_code *code, uintptr_t bias);
