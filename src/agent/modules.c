#include "agent/modules.h"

#include "wire/shared.h"

#include <dlfcn.h>
#include <sys/mman.h>

enum { MAX_MODULES = 1024 };

static struct module modules[MAX_MODULES];
static atomic_size_t module_count; /* any further ones are forgotten, and keep their trampolines */
static uint32_t countdowns_given;

struct link_map *module_at(const void *address)
{
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

struct link_map *module_holding(const char *symbol)
{
    void *address = dlsym(RTLD_DEFAULT, symbol);
    if (!address)
        dlerror(); /* or the program would find our error there */
    return address ? module_at(address) : NULL;
}

struct module *modules_add(const struct link_map *loaded, const struct plan *plan)
{
    struct module *added = modules_end(), *former = added;
    while (former < modules + MAX_MODULES && former->loaded && former->loaded != loaded)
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
    module.loaded = loaded;
    module.plan = plan;
    module.bias = loaded->l_addr;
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
        munmap((void *)plan, plan->size_bytes);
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

static const struct plan_stretch *stretch_at(const struct plan *plan, uintptr_t address)
{
    bool is_inside = plan->frame_count && address >= plan->code_start && address <= plan->code_end;
    return is_inside ? &plan_stretches(plan)[(address - plan->code_start) / PLAN_STRETCH_BYTES]
                     : NULL;
}

static const struct plan_frame *search_frames(const struct plan *plan, uintptr_t address)
{
    const struct plan_stretch *stretch = stretch_at(plan, address);
    const struct plan_frame *end = plan_frames(plan) + plan->frame_count;
    const struct plan_frame *frame = stretch ? plan_frames(plan) + stretch->frame : end;
    while (frame < end && frame->return_address < address)
        frame++;
    return frame < end && frame->return_address == address ? frame : NULL;
}

const struct plan_site *module_find_site(const struct module *module, uintptr_t patch_end)
{
    const struct plan *plan = module->plan;
    uintptr_t address = patch_end - module->bias;
    const struct plan_stretch *stretch = stretch_at(plan, address);
    const struct plan_site *end = plan_sites(plan) + plan->site_count;
    const struct plan_site *site = stretch ? plan_sites(plan) + stretch->site : end;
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
