/* The executable and the plugins whose OCaml code the agent knows. They are never unloaded. */
#pragma once

#include "wire/plan.h"

#include <link.h>
#include <stdbool.h>

struct module {
    const struct link_map *loaded;
    const struct plan *plan;
    uintptr_t bias, code_start, code_end;
    uint32_t first_countdown, countdown_count; /* each site has one, in order */

    /* Set by patching_prepare. */
    uint8_t *trampolines; /* what they share comes first */
    uint32_t *trampoline_offsets;
    bool is_patched;
};

/* The loaded object that exports `symbol`, or NULL. Takes the loader's lock. */
struct link_map *module_holding(const char *symbol);

/* Returns NULL at the limit. One caller at a time; lookups may go on meanwhile. */
struct module *modules_add(const struct link_map *loaded, const struct plan *plan);

/* Drops the plans, whose frame ids are one recorder's, while the agent is idle and nothing is
 * patched. A module that is added again gets its countdowns and trampolines back. */
void modules_forget(void);

/* The first holds the runtime. */
struct module *modules_first(void);
struct module *modules_end(void);

struct known_frame {
    const struct module *module;
    const struct plan_frame *frame; /* NULL if the address is not an OCaml return address */
};

struct known_frame modules_find_frame(uintptr_t return_address);

const struct module *modules_find_countdown(uint32_t countdown);

static inline uint32_t module_frame_id(const struct module *module, const struct plan_frame *frame)
{
    return module->plan->first_frame_id + (uint32_t)(frame - plan_frames(module->plan));
}
