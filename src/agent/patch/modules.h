/* The executable and the plugins whose OCaml code the agent knows. They are never unloaded. */
#pragma once

#include "agent/host/host.h"
#include "wire/generated.h"
#include "wire/plan.h"

#include <stdbool.h>

struct module {
    const char *path;        /* as in struct host_object */
    const struct plan *plan; /* NULL if the slot has never been used */
    uintptr_t bias, code_start, code_end;
    uint32_t first_countdown, countdown_count; /* see countdown_of */

    /* Set by patching_prepare: the parts of its generated code, in order. */
    uint8_t *common, *entry_slots, *trampolines, *loops, *loops_end;
    bool is_patched;
};

/* Returns NULL at the limit. One caller at a time; lookups may go on meanwhile. */
struct module *modules_add(struct host_object loaded, const struct plan *plan);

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

/* The site whose patch ends there, or NULL. */
const struct plan_site *module_find_site(const struct module *module, uintptr_t patch_end);

/* The module whose generated code holds `pc`, or NULL. */
const struct module *modules_find_generated(uintptr_t pc);

static inline uintptr_t module_return_address(const struct module *module,
                                              const struct plan_site *site)
{
    return module->bias + plan_frames(module->plan)[site->frame].return_address;
}

static inline uint32_t module_frame_id(const struct module *module, const struct plan_frame *frame)
{
    return module->plan->first_frame_id + (uint32_t)(frame - plan_frames(module->plan));
}
