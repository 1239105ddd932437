#include "agent/modules.h"

#include "wire/shared.h"

#include <dlfcn.h>

enum { MAX_MODULES = 1024 };

static struct module modules[MAX_MODULES];
static atomic_size_t module_count;

struct link_map *module_holding(const char *symbol)
{
    void *address = dlsym(RTLD_DEFAULT, symbol);
    struct link_map *holder = NULL;
    if (address)
        dladdr1(address, &(Dl_info){0}, (void **)&holder, RTLD_DL_LINKMAP);
    else
        dlerror(); /* or the program would find our error there */
    return holder;
}

struct module *modules_add(const struct link_map *loaded, const struct plan *plan)
{
    struct module *added = modules_end();
    uint32_t first = added == modules ? 0 : added[-1].first_countdown + added[-1].plan->site_count;
    if (added == modules + MAX_MODULES || plan->site_count > PROCESS_MAX_SITES - first)
        return NULL;
    *added = (struct module){
        .loaded = loaded, .plan = plan, .bias = loaded->l_addr, .first_countdown = first};
    module_count++;
    return added;
}

struct module *modules_first(void)
{
    return modules;
}

struct module *modules_end(void)
{
    return modules + module_count;
}

static const struct plan_frame *search_frames(const struct plan *plan, uintptr_t address)
{
    const struct plan_frame *low = plan_frames(plan);
    for (size_t count = plan->frame_count; count > 1; count -= count / 2)
        if (low[count / 2].return_address <= address)
            low += count / 2;
    return plan->frame_count && low->return_address == address ? low : NULL;
}

struct known_frame modules_find_frame(uintptr_t return_address)
{
    for (const struct module *module = modules, *end = modules_end(); module < end; module++) {
        uintptr_t address = return_address - module->bias;
        if (address >= module->plan->code_start && address <= module->plan->code_end)
            return (struct known_frame){module, search_frames(module->plan, address)};
    }
    return (struct known_frame){0};
}

const struct module *modules_find_countdown(uint32_t countdown)
{
    const struct module *module = modules;
    while (countdown - module->first_countdown >= module->plan->site_count)
        module++;
    return module;
}
