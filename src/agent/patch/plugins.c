#include "agent/patch/plugins.h"

#include "agent/domain/domain.h"
#include "agent/patch/patching.h"
#include "agent/session/link.h"

static void (*next_dynlink_hook)(void *handle, const char *unit);

static atomic_bool is_patching;

static void report_failure(const char *path)
{
    link_report_gap("the plugin %s could not be patched", path);
}

struct module *plugins_prepare(struct host_object loaded, const char *path)
{
    if (!loaded.path)
        return NULL;
    for (const struct module *module = modules_first(); module < modules_end(); module++)
        if (module->bias == loaded.bias)
            return NULL;

    const struct plan *plan =
        link_request_plan(MESSAGE_PLUGIN, path ? path : loaded.path, &(struct reply){0});
    struct module *module = plan ? modules_add(loaded, plan) : NULL;
    if (module && (!session_is_exact() || patching_prepare(module, NULL)))
        return module;
    report_failure(loaded.path);
    return NULL;
}

static void add_plugin(struct host_object loaded)
{
    /* The hook fires for each unit of a plugin, and one failure is enough. */
    static uintptr_t last_tried;
    if (loaded.bias == last_tried)
        return;
    last_tried = loaded.bias;
    is_patching = true;
    struct module *module = plugins_prepare(loaded, NULL);
    if (module && module->common && !patching_apply(module))
        report_failure(loaded.path);
    is_patching = false;
}

bool plugins_are_being_patched(void)
{
    return is_patching;
}

/* Dynlink holds its own lock, so plugins come one at a time. */
static void before_unit_runs(void *handle, const char *unit)
{
    struct domain *domain = session_counts_lines() ? domain_current() : NULL;
    if (domain) {
        uint64_t start_ns = host_thread_cpu_ns();
        add_plugin(host_object_of_handle(handle));
        domain->shared->totals.agent_cpu_ns += host_thread_cpu_ns() - start_ns;
    }
    if (next_dynlink_hook)
        next_dynlink_hook(handle, unit);
}

void plugins_start(void)
{
    for (struct module *module = modules_first() + 1; module < modules_end(); module++)
        if (module->common && !patching_apply(module))
            report_failure(module->path);
    static bool is_chained;
    void (**hook)(void *, const char *) = this_runtime()->symbols[SYMBOL_DYNLINK_HOOK];
    if (hook && !is_chained) {
        is_chained = true;
        next_dynlink_hook = *hook;
        *hook = before_unit_runs;
    }
}
