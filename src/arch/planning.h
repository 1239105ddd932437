/* Recognises the code that ocamlopt emits for an allocation, and reads the runtime's compiled
 * functions, which vary with the C compiler. Addresses are as linked, and `code` may be anything.
 */
#pragma once

#include "arch/patching.h"
#include "base/span.h"

struct matched_site {
    struct trampoline trampoline;
    uint32_t address, patch_bytes; /* of the code to replace */
    uint32_t resume;               /* where the program goes on with the memory in hand */
    uint32_t collect;              /* the collector's stub, or the routine that it calls */
};

/* Finds the allocation of `words` whose descriptor has `return_address`. Returns false if the code
 * is not exactly as expected. */
bool site_match(const struct span *code, uint32_t return_address, unsigned words,
                uint8_t young_limit_offset, struct matched_site *out);

/* Lays out one short way from the site back to itself, as in List.rev, with every other branch
 * leading into the original code. False if none leaves the stack and other sites alone. */
bool loop_plan(const struct span *code, const struct matched_site *site, struct moved_loop *out);

/* Plans to patch a function at its entry. Fails if its first instructions cannot be moved, or if it
 * jumps back into them. */
bool entry_patch_plan(const struct span *code, uint32_t address, size_t size,
                      struct entry_patch *out);

/* Plans to patch caml_c_call where it saves the allocation pointer and enters the C function. By
 * then it has probed the stack, or switched to the C stack. */
bool entry_patch_plan_c_call(const struct span *code, uint32_t address, size_t size,
                             uint8_t young_ptr_offset, struct entry_patch *out);

/* For the place in caml_start_program where OCaml code hands the allocation pointer back to C. */
bool entry_patch_plan_return_to_c(const struct span *code, uint32_t address, size_t size,
                                  uint8_t young_ptr_offset, struct entry_patch *out);

/* Whether the function reads or writes memory at this offset from some pointer. */
bool function_uses_offset(const struct span *code, uint32_t address, size_t size, int64_t offset);

bool function_saves_frame_pointer(const struct span *code, uint32_t address);
