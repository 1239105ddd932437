/* Reads the runtime's compiled functions, which vary with the C compiler. For the recorder only. */
#pragma once

#include "x86_64/sites.h"

/* Plans to divert a function at its entry. Fails if its first instructions cannot be moved, or
 * if it jumps back into them. */
bool detour_plan_entry(const struct span *code, uint32_t address, size_t size,
                       struct plan_detour *out);

/* Plans to divert caml_c_call where it saves the allocation pointer and enters the C function. By
 * then it has probed the stack, or switched to the C stack. */
bool detour_plan_c_call(const struct span *code, uint32_t address, size_t size,
                        uint8_t young_ptr_offset, struct plan_detour *out);

/* For the place in caml_start_program where OCaml code hands the allocation pointer back to C. */
bool detour_plan_return_to_c(const struct span *code, uint32_t address, size_t size,
                             uint8_t young_ptr_offset, struct plan_detour *out);

/* Whether the function reads or writes memory at this offset from some pointer. */
bool function_uses_offset(const struct span *code, uint32_t address, size_t size, int64_t offset);

bool function_saves_frame_pointer(const struct span *code, uint32_t address);
