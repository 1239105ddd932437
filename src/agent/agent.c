#include "agent/agent.h"

#include "agent/cpu.h"
#include "agent/domain.h"
#include "agent/hooks.h"
#include "agent/link.h"
#include "agent/modules.h"
#include "agent/patching.h"
#include "agent/plugins.h"
#include "agent/random.h"
#include "agent/totals.h"
#include "agent/wrappers.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct agent agent = {.generation = 1};

static void learn_runtime(const struct module *module)
{
    const struct plan_runtime *planned = &module->plan->runtime;
    struct runtime *runtime = &agent.runtime;
    runtime->layout = runtime_layouts[planned->layout];
    runtime->is_bytecode = planned->is_bytecode;
    runtime->fiber_top_bytes = planned->has_frame_pointers ? 16 : 8;
    for (size_t i = 0; i < SYMBOL_COUNT; i++)
        runtime->symbols[i] =
            planned->symbols[i] ? (void *)(module->bias + planned->symbols[i]) : NULL;
    if (runtime->layout.has_domains)
        runtime->thread_state_offset =
            (char *)dlsym(RTLD_DEFAULT, RUNTIME_THREAD_STATE) - (char *)__builtin_thread_pointer();
}

/* The child would otherwise count into its parent's shared memory. */
static void after_fork_in_child(void)
{
    int saved_errno = errno;
    if (agent.is_active) {
        uint64_t parent_image = agent.image;
        agent.image = random_seed();
        if (!link_send_forked(parent_image))
            agent_stand_down();
    }
    domains_restart_after_fork();
    threads_restart_after_fork();
    errno = saved_errno;
}

/* Tells the recorder to expect a child, even if this process ends before the child is heard. */
static void before_fork(void)
{
    struct domain *domain = domain_current();
    if (domain)
        domain->shared->totals.forks++;
}

bool agent_prepare(const struct recorder_key *recorder)
{
    agent.recorder = *recorder;
    agent.image = random_seed();
    struct link_map *holder = module_holding(RUNTIME_ANY_MARKER);
    const struct plan *plan = link_request_plan(MESSAGE_HELLO, holder, &agent.settings);
    if (!plan)
        return false;
    struct module *module = modules_add(holder, plan);
    if (!module)
        return link_give_up("its code is over the limit of 256 MB; gcblame stat still works");
    learn_runtime(module);
    agent.counts_lines = agent.settings.wants_lines;
    const void *own_block = thread_get_block();
    if (agent.counts_lines && own_block && !domain_owns_block(own_block))
        return link_give_up("it uses the gs register itself; gcblame stat still works");
    if (!domain_of_nobody())
        return link_give_up("it has no memory left for gcblame's counters");
    void *wrappers[SYMBOL_WRAPPED_COUNT] = {0};
    wrappers_for_collector(wrappers);
    wrappers_for_lifetime(wrappers);
    if (agent.counts_lines) {
        wrappers_for_c_boundary(wrappers);
        wrappers_for_digest(wrappers);
    }
    if (agent.counts_lines && agent.settings.cpu.hz)
        wrappers_for_cpu(wrappers);
    if (!patching_prepare(module, wrappers))
        return link_give_up("no executable memory could be mapped near its code: %m");
    if (agent.counts_lines)
        plugins_prepare(module_holding(RUNTIME_PROGRAM_MARKER), NULL);
    static bool watches_forks;
    if (!watches_forks)
        watches_forks = pthread_atfork(before_fork, NULL, after_fork_in_child) == 0;
    return true;
}

bool agent_activate(void)
{
    /* Threads inherit this until they enter OCaml, so patched code always has somewhere to count.
     */
    if (agent.counts_lines && !thread_get_block())
        thread_set_block(domain_of_nobody());
    if (!patching_apply(modules_first()))
        return link_give_up("its code could not be patched: %m");
    hooks_chain();
    threads_start();
    agent.is_active = true;
    if (agent.counts_lines)
        plugins_start();
    return true;
}

void agent_stand_down(void)
{
    agent.is_active = false;
    threads_stop();
}

void agent_publish_last(void)
{
    struct domain *domain = domain_current();
    if (domain)
        totals_publish_last(domain);
}

__attribute__((constructor)) static void start(int argument_count, char **arguments)
{
    (void)argument_count;
    int saved_errno = errno;
    uint64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    agent.arguments = arguments;
    /* A program that is attached to may have inherited the variable alone. */
    const char *preloaded = getenv("LD_PRELOAD");
    const char *key = preloaded && strstr(preloaded, AGENT_FILE) ? getenv(RECORDER_VARIABLE) : NULL;
    struct recorder_key recorder;
    if (key && recorder_key_parse(&recorder, key) && agent_prepare(&recorder) && agent_activate())
        totals_note_start_up(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns);
    errno = saved_errno;
}

__attribute__((destructor)) static void finish(void)
{
    agent_publish_last();
}
