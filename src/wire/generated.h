/* The code that is generated for a module, and the patches that lead its allocation sites there. */
#pragma once

#include "wire/plan.h"

/* Where the parts of the generated code lie, from its start. What they share comes first. */
struct generated_layout {
    size_t entry_slots, trampolines, loops, size_bytes;
};

struct generated_layout generated_layout_of(const struct plan *plan, size_t entry_count);

/* Where it goes if there is room: just below the module. As linked, so it may wrap round. */
uintptr_t generated_usual_address(const struct plan *plan, const struct generated_layout *layout);

/* Addresses are as linked. */
struct site_targets {
    uintptr_t trampolines, loops;
    uint8_t young_limit_offset;
};

/* `code` holds the module's code, from `plan->code_start`. Returns how many sites did not hold what
 * they should, and were left alone. */
size_t sites_switch(const struct plan *plan, uint8_t *code, const struct site_targets *targets,
                    bool to_patched);
