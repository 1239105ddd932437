#include "agent/start.h"

#include "agent/alloc/trigger.h"
#include "agent/cpu/timers.h"
#include "agent/cpu/watch.h"
#include "agent/gc/totals.h"
#include "agent/hooks/c_boundary.h"
#include "agent/hooks/collector.h"
#include "agent/hooks/digest.h"
#include "agent/hooks/events.h"
#include "agent/hooks/explicit.h"
#include "agent/hooks/lifetime.h"
#include "agent/hooks/memprof.h"
#include "agent/hooks/roots.h"
#include "agent/hooks/variables.h"
#include "agent/host/sandbox.h"
#include "agent/patch/plugins.h"
#include "agent/session/link.h"

#include <errno.h>
#include <string.h>

/* The child would otherwise count into its parent's shared memory. */
static void after_fork_in_child(void)
{
    sandbox_look_again();
    if (session_is_active() && !link_send_forked()) {
        struct domain *first = domain_after(NULL);
        if (first)
            first->shared->silent_children++;
        session_stand_down();
    }
    trigger_give_all_back();
    domains_let_go();
    struct domain *domain = domain_current();
    if (domain)
        lifetime_start_from_now(domain);
    watch_restart_after_fork();
}

/* Tells the recorder to expect a child, even if this process ends before the child is heard. */
static void before_fork(void)
{
    struct domain *domain = domain_current();
    if (domain)
        domain->shared->totals.forks++;
}

static void on_stop(bool has_given_up)
{
    for (struct domain *domain = NULL; has_given_up && (domain = domain_after(domain));)
        domain->shared->silent_reason = sandbox_has_refused() ? SILENT_SANDBOX : SILENT_RESOURCES;
    watch_stop();
}

static void on_filter(bool is_stifling)
{
    if (!is_stifling)
        link_send_sandboxed();
    else if (session_is_active())
        session_give_up(
            "it installed a seccomp filter that forbids reading its CPU time or signal mask");
}

static bool prepare_patches(struct module *module)
{
    void *wrappers[SYMBOL_WRAPPED_COUNT] = {0};
    wrappers_for_collector(wrappers);
    wrappers_for_events(wrappers);
    wrappers_for_explicit_calls(wrappers);
    wrappers_for_roots(wrappers);
    wrappers_for_lifetime(wrappers);
    if (session_counts_lines()) {
        wrappers_for_c_boundary(wrappers);
        wrappers_for_memprof(wrappers);
    }
    if (session_is_exact())
        wrappers_for_digest(wrappers);
    if (session_counts_lines() && session_settings()->cpu.hz)
        wrappers_for_cpu(wrappers);
    if (!patching_prepare(module, wrappers))
        return session_give_up_on_error(
            host_error == EACCES || host_error == EPERM
                ? "a security policy, such as systemd's MemoryDenyWriteExecute, forbids it new code"
                : "no executable memory could be mapped near its code");
    if (session_counts_lines())
        plugins_prepare(host_object_at(host_find_symbol(RUNTIME_PROGRAM_MARKER)), NULL);
    return true;
}

bool start_prepare(const struct recorder_key *recorder, bool is_attached)
{
    sandbox_watch(on_filter);
    host_survey_code();
    link_open(recorder);
    session_open(is_attached, on_stop);
    struct host_object holder = host_object_at(host_find_symbol(RUNTIME_ANY_MARKER));
    struct reply settings;
    const struct plan *plan = link_request_plan(MESSAGE_HELLO, holder.path, &settings);
    if (!plan)
        return false;
    session_configure(&settings);
    struct module *module = modules_add(holder, plan);
    if (!module)
        return session_give_up("its code is over the limit of 256 MB; gcblame stat still works");
    if (!this_runtime_learn(&plan->runtime, holder.bias))
        return session_give_up("it does not export the runtime's variable " RUNTIME_THREAD_STATE);
    const void *bound = stubs_bound();
    if (session_is_exact() && bound && !domain_owns_stub_state(bound))
        return session_give_up(START_BINDING_TAKEN);
    if (!domain_of_nobody())
        return session_give_up("it has no memory left for gcblame's counters");
    static bool watches_forks;
    if (!watches_forks && !(watches_forks = host_on_fork(before_fork, after_fork_in_child)))
        return session_give_up("its C library would not tell gcblame of forks");
    return prepare_patches(module);
}

bool start_activate(void)
{
    if (!runtime_passes_self_check(this_runtime()))
        return session_give_up("its runtime looks like OCaml %s, but counts words differently",
                               this_runtime()->layout.version);
    /* Threads inherit this until they enter OCaml, so patched code has somewhere to count. */
    if (session_is_exact() && !stubs_bound())
        stubs_bind(domain_of_nobody());
    if (!patching_apply(modules_first()))
        return session_give_up_on_error("its code could not be patched");
    hooks_chain();
    watch_start();
    session_activate();
    if (session_counts_lines())
        plugins_start();
    return true;
}

bool start_launched(const struct recorder_key *recorder)
{
    uint64_t start_cpu_ns = host_thread_cpu_ns();
    if (!start_prepare(recorder, false) || !start_activate())
        return false;
    totals_note_start_up(host_thread_cpu_ns() - start_cpu_ns);
    return true;
}

__attribute__((constructor)) static void start(void)
{
    /* A program that is attached to may have inherited the recorder's variable alone. */
    const char *preloaded = host_variable("LD_PRELOAD"), *key = host_variable(RECORDER_VARIABLE);
    struct recorder_key recorder;
    if (!preloaded || !strstr(preloaded, AGENT_FILE) || !key || !recorder_key_parse(&recorder, key))
        return;
    /* A filter from before the exec cannot be read, and might kill for the first message. */
    const char *harmless = host_variable(FILTERS_VARIABLE);
    if (sandbox_adopt(NULL) > (harmless ? (long)strlen(harmless) : 0))
        return;
    start_launched(&recorder);
}

__attribute__((destructor)) static void finish(void)
{
    sandbox_look_again();
    lifetime_exit();
}
