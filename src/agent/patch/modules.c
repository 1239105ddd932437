#include "agent/patch/modules.h"

#include "wire/shared.h"

enum { MAX_MODULES = 1024 };

static struct module modules[MAX_MODULES];
static atomic_size_t module_count; /* any further ones are forgotten, and keep their trampolines */
static uint32_t countdowns_given;

struct module *modules_add(struct host_object loaded, const struct plan *plan)
{
    struct module *added = modules_end(), *former = added;
    while (former < modules + MAX_MODULES && former->plan && former->bias != loaded.bias)
        former++;
    if (former == modules + MAX_MODULES)
        return NULL;
    struct module module = *former;
    uint32_t countdowns = plan_countdown_count(plan);
    if (countdowns && countdowns != module.countdown_count) {
        if (countdowns > PROCESS_MAX_COUNTDOWNS - countdowns_given)
            return NULL;
        module =
            (struct module){.first_countdown = countdowns_given, .countdown_count = countdowns};
        countdowns_given += countdowns;
    }
    module.path = loaded.path;
    module.plan = plan;
    module.bias = loaded.bias;
    module.code_start = module.bias + plan->code_start;
    module.code_end = module.bias + plan->code_end;
    *former = *added;
    *added = module;
    module_count++;
    return added;
}

void modules_forget(void)
{
    while (module_count > 0) {
        const struct plan *plan = modules[--module_count].plan;
        host_unmap(plan, plan->size_bytes);
    }
}

struct module *modules_first(void)
{
    return modules;
}

struct module *modules_end(void)
{
    return modules + module_count;
}

static const struct plan_bucket *bucket_at(const struct plan *plan, uintptr_t address)
{
    bool is_inside = plan->frame_count && address >= plan->code_start && address <= plan->code_end;
    return is_inside ? &plan_buckets(plan)[(address - plan->code_start) / PLAN_BUCKET_BYTES] : NULL;
}

static const struct plan_frame *search_frames(const struct plan *plan, uintptr_t address)
{
    const struct plan_bucket *bucket = bucket_at(plan, address);
    const struct plan_frame *end = plan_frames(plan) + plan->frame_count;
    const struct plan_frame *frame = bucket ? plan_frames(plan) + bucket->frame : end;
    while (frame < end && frame->return_address < address)
        frame++;
    return frame < end && frame->return_address == address ? frame : NULL;
}

const struct plan_site *module_find_site(const struct module *module, uintptr_t patch_end)
{
    const struct plan *plan = module->plan;
    uintptr_t address = patch_end - module->bias;
    const struct plan_bucket *bucket = bucket_at(plan, address);
    const struct plan_site *end = plan_sites(plan) + plan->site_count;
    const struct plan_site *site = bucket ? plan_sites(plan) + bucket->site : end;
    while (site < end && plan_patch_end(site) < address)
        site++;
    return site < end && plan_patch_end(site) == address ? site : NULL;
}

struct known_frame modules_find_frame(uintptr_t return_address)
{
    for (const struct module *module = modules, *end = modules_end(); module < end; module++) {
        if (return_address >= module->code_start && return_address <= module->code_end)
            return (struct known_frame){module,
                                        search_frames(module->plan, return_address - module->bias)};
    }
    return (struct known_frame){0};
}

const struct module *modules_find_generated(uintptr_t pc)
{
    for (const struct module *module = modules, *end = modules_end(); module < end; module++)
        if (module->common && pc >= (uintptr_t)module->common && pc < (uintptr_t)module->loops_end)
            return module;
    return NULL;
}
