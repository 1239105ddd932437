#include "agent/plugins.h"

#include "agent/agent.h"
#include "agent/domain.h"
#include "agent/link.h"
#include "agent/patching.h"

#include <dlfcn.h>
#include <errno.h>

static void (*next_dynlink_hook)(void *handle, const char *unit);

static atomic_bool is_patching;

static void report_failure(const struct link_map *loaded)
{
    link_report_gap("the plugin %s could not be patched", loaded->l_name);
}

struct module *plugins_prepare(const struct link_map *loaded, const char *path)
{
    if (!loaded)
        return NULL;
    for (const struct module *module = modules_first(); module < modules_end(); module++)
        if (module->loaded == loaded)
            return NULL;

    struct link_map file = {.l_name = path ? (char *)path : loaded->l_name};
    const struct plan *plan = link_request_plan(MESSAGE_PLUGIN, &file, &(struct reply){0});
    struct module *module = plan ? modules_add(loaded, plan) : NULL;
    if (module && patching_prepare(module, NULL))
        return module;
    report_failure(loaded);
    return NULL;
}

static void add_plugin(const struct link_map *loaded)
{
    /* The hook fires for each unit of a plugin, and one failure is enough. */
    static const struct link_map *last_tried;
    if (loaded == last_tried)
        return;
    last_tried = loaded;
    is_patching = true;
    struct module *module = plugins_prepare(loaded, NULL);
    if (module && !patching_apply(module))
        report_failure(loaded);
    is_patching = false;
}

bool plugins_are_being_patched(void)
{
    return is_patching;
}

/* Dynlink holds its own lock, so plugins come one at a time. */
static void before_unit_runs(void *handle, const char *unit)
{
    struct domain *domain = agent.counts_lines ? domain_current() : NULL;
    if (domain) {
        int saved_errno = errno;
        uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        struct link_map *loaded = NULL;
        dlinfo(handle, RTLD_DI_LINKMAP, &loaded);
        add_plugin(loaded);
        domain->shared->totals.agent_cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        errno = saved_errno;
    }
    if (next_dynlink_hook)
        next_dynlink_hook(handle, unit);
}

void plugins_start(void)
{
    for (struct module *module = modules_first() + 1; module < modules_end(); module++)
        if (module->common && !patching_apply(module))
            report_failure(module->loaded);
    static bool is_chained;
    void (**hook)(void *, const char *) = agent.runtime.symbols[SYMBOL_DYNLINK_HOOK];
    if (hook && !is_chained) {
        is_chained = true;
        next_dynlink_hook = *hook;
        *hook = before_unit_runs;
    }
}
