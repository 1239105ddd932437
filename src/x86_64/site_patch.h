/* Leads a module's allocation sites to the code that is generated for it, and back. */
#pragma once

#include "wire/plan.h"

#include <stdbool.h>
#include <stddef.h>

/* Where the parts of the generated code lie, from its start. What they share comes first. */
struct generated_layout {
    size_t detours, trampolines, loops, size_bytes;
};

struct generated_layout generated_layout_of(const struct plan *plan, size_t detour_count);

/* Where it goes if there is room: just below the module. As linked, so it may have wrapped round.
 */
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
