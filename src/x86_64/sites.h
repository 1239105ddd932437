/* Recognises the code that ocamlopt emits for an allocation (asmcomp/amd64/emit.mlp). */
#pragma once

#include "base/span.h"
#include "wire/plan.h"

#include <stdbool.h>
#include <stddef.h>

struct matched_site {
    enum plan_site_form form;
    uint32_t address, patch_bytes; /* of the code to replace */
    uint32_t resume;               /* where the program goes on with the memory in hand */
    uint32_t collect;              /* the collector's stub, or the routine that it calls */
};

/* Finds the allocation of `words` whose descriptor has `return_address`. Returns false if the code
 * is not exactly as expected. */
bool site_match(const struct span *code, uint32_t return_address, unsigned words,
                uint8_t young_limit_offset, struct matched_site *out);
