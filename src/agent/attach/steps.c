/* The agent's side of wire/attach.h: joining a running program, and leaving it. */
#include "agent/alloc/trigger.h"
#include "agent/attach/thread_domains.h"
#include "agent/domain/domain.h"
#include "agent/gc/totals.h"
#include "agent/hooks/lifetime.h"
#include "agent/host/sandbox.h"
#include "agent/patch/patching.h"
#include "agent/patch/plugins.h"
#include "agent/session/link.h"
#include "agent/start.h"
#include "wire/attach.h"

HOST_EXPORTED struct attach_request *gcblame_attach_request;
HOST_EXPORTED enum step_outcome gcblame_take_step(enum step step);

static struct attach_request *request;

static long prepared_in; /* 0 while no recorder is attached; a forked child has its parent's */
static struct heap_size heap_on_arrival;

static struct caml_state *state_of(const struct attach_thread *thread)
{
    return thread_domains_state_of((char *)thread->thread_pointer);
}

static enum step_outcome prepare(void)
{
    if ((session_is_active() || prepared_in == system_call(SYS_getpid)) && !link_is_recorder_gone())
        return OUTCOME_TAKEN;
    if (session_is_active() || patching_has_entry_patches())
        return OUTCOME_LEFT_OVER;
    modules_forget();
    if (!start_prepare(&request->recorder, true))
        return OUTCOME_FAILED;
    if (!thread_domains_learn(&heap_on_arrival)) {
        session_give_up(
            "the domains of its threads cannot be told; if it has just started, try again");
        return OUTCOME_FAILED;
    }
    for (uint32_t i = 0; session_counts_lines() && i < request->plugin_count; i++) {
        const struct attach_plugin *plugin = &request->plugins[i];
        plugins_prepare(host_object_at((void *)plugin->address), plugin->path);
    }
    prepared_in = system_call(SYS_getpid);
    return OUTCOME_DONE;
}

/* A thread keeps its stub state for good: it may be in a C call that returns through a stub. */
static bool choose_stub_states(void)
{
    for (uint32_t i = 0; i < request->thread_count; i++) {
        struct attach_thread *thread = &request->threads[i];
        struct caml_state *state = state_of(thread);
        struct domain *domain = state ? domain_reserve(state) : NULL;
        if (state && !domain)
            return false;
        if (!session_is_exact())
            continue;
        if (thread->stub_state && !domain_owns_stub_state((void *)thread->stub_state))
            return session_give_up(START_BINDING_TAKEN);
        thread->stub_state = (uintptr_t)(domain ? &domain->stubs : domain_of_nobody());
        domain_forget_binding((char *)thread->thread_pointer);
    }
    return true;
}

/* The runtime's copy of the allocation pointer is stale while OCaml code runs. */
static void with_true_pointer(struct domain *domain, void (*action)(struct domain *))
{
    volatile uintptr_t *pointer = &STATE_FIELD(this_runtime(), domain->state, young_ptr);
    uintptr_t stale = *pointer;
    for (uint32_t i = 0; i < request->thread_count; i++) {
        const struct attach_thread *thread = &request->threads[i];
        if (thread->allocation_pointer && state_of(thread) == domain->state)
            *pointer = thread->allocation_pointer;
    }
    action(domain);
    *pointer = stale;
}

static bool activate(void)
{
    if (!start_activate())
        return false;
    for (uint32_t i = 0; i < request->thread_count; i++)
        domain_of(state_of(&request->threads[i]));
    for (struct domain *domain = NULL; (domain = domain_after(domain));) {
        domain->is_running = true;
        with_true_pointer(domain, lifetime_start_from_now);
        if (heap_on_arrival.words)
            totals_publish_levels(domain, heap_on_arrival, host_now_ns());
    }
    return session_is_active();
}

static enum step_outcome leave(void)
{
    /* The compactor of 4.x holds on to the addresses of the agent's pointers. */
    struct domain *first = domain_after(NULL);
    bool is_collecting = session_is_active() && first &&
                         this_runtime()->layout.compacts_by_inversion && first->is_in_pause;
    if (is_collecting || plugins_are_being_patched())
        return OUTCOME_BAD_MOMENT;
    for (struct domain *domain = NULL; session_is_active() && (domain = domain_after(domain));)
        with_true_pointer(domain, totals_publish_parting);
    session_stand_down();
    trigger_give_all_back();
    if (!patching_restore_all())
        return OUTCOME_FAILED;
    domains_let_go();
    prepared_in = 0;
    return OUTCOME_DONE;
}

static enum step_outcome take_step(enum step step)
{
    if (step == STEP_START)
        return start_launched(&request->recorder) ? OUTCOME_DONE : OUTCOME_FAILED;
    if (step == STEP_PREPARE)
        return prepare();
    /* A recorder may tidy up after a dead one, but never in place of a living one. */
    bool is_ours = link_leads_to(&request->recorder);
    if (!is_ours && (step != STEP_LEAVE || !link_is_recorder_gone()))
        return OUTCOME_TAKEN;
    if (step == STEP_CHOOSE_STUB_STATES)
        return choose_stub_states() ? OUTCOME_DONE : OUTCOME_FAILED;
    if (!request->are_all_parked)
        return OUTCOME_FAILED;
    if (step == STEP_LEAVE)
        return leave();
    return activate() ? OUTCOME_DONE : OUTCOME_FAILED;
}

enum step_outcome gcblame_take_step(enum step step)
{
    host_settle();
    request = gcblame_attach_request;
    sandbox_adopt(&request->filters);
    enum step_outcome outcome = take_step(step);
    request->are_all_parked = false;
    request->is_holding = false;
    return outcome;
}
