/* The agent's side of wire/mailbox.h: joining a running program, and leaving it. */
#include "agent/domain.h"
#include "agent/link.h"
#include "agent/membership.h"
#include "agent/patching.h"
#include "agent/plugins.h"
#include "wire/mailbox.h"

#include <errno.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED struct mailbox gcblame_mailbox;
EXPORTED enum step_outcome gcblame_take_step(enum step step);

static struct mailbox *const mailbox = &gcblame_mailbox;

static pid_t prepared_in; /* 0 outside a visit; a forked child has its parent's */
static struct heap_size heap_on_arrival;

static struct caml_state *state_of(const struct mailbox_thread *thread)
{
    return membership_state_of((char *)thread->thread_pointer);
}

static enum step_outcome prepare(void)
{
    if ((agent.is_active || prepared_in == getpid()) && !link_is_recorder_gone())
        return OUTCOME_TAKEN;
    if (agent.is_active || patching_has_detours())
        return OUTCOME_LEFT_OVER;
    modules_forget();
    agent.has_come_late = true;
    if (!agent_prepare(&mailbox->recorder))
        return OUTCOME_FAILED;
    if (!membership_learn(&heap_on_arrival)) {
        link_give_up(
            "the domains of its threads cannot be told; if it has just started, try again");
        return OUTCOME_FAILED;
    }
    for (uint32_t i = 0; agent.counts_lines && i < mailbox->plugin_count; i++) {
        const struct mailbox_plugin *plugin = &mailbox->plugins[i];
        plugins_prepare(module_at((void *)plugin->address), plugin->path);
    }
    prepared_in = getpid();
    return OUTCOME_DONE;
}

/* A thread keeps its block for good: it may be in a C call that returns through a stub. */
static bool choose_blocks(void)
{
    for (uint32_t i = 0; i < mailbox->thread_count; i++) {
        struct mailbox_thread *thread = &mailbox->threads[i];
        struct caml_state *state = state_of(thread);
        struct domain *domain = state ? domain_reserve(state) : NULL;
        if (state && !domain)
            return false;
        if (!agent.counts_lines)
            continue;
        if (thread->block && !domain_owns_block((void *)thread->block))
            return link_give_up("it uses the gs register itself; gcblame stat still works");
        thread->block = (uintptr_t)(domain ? &domain->block : domain_of_nobody());
        domain_forget_binding((char *)thread->thread_pointer);
    }
    return true;
}

/* The runtime's copy of the allocation pointer is stale while OCaml code runs. */
static void with_true_pointer(struct domain *domain, void (*action)(struct domain *))
{
    volatile uintptr_t *pointer = &STATE_FIELD(&agent.runtime, domain->state, young_ptr);
    uintptr_t stale = *pointer;
    for (uint32_t i = 0; i < mailbox->thread_count; i++) {
        const struct mailbox_thread *thread = &mailbox->threads[i];
        if (thread->allocation_pointer && state_of(thread) == domain->state)
            *pointer = thread->allocation_pointer;
    }
    action(domain);
    *pointer = stale;
}

static bool activate(void)
{
    if (!agent_activate())
        return false;
    for (uint32_t i = 0; i < mailbox->thread_count; i++)
        domain_of(state_of(&mailbox->threads[i]));
    for (struct domain *domain = NULL; (domain = domain_after(domain));) {
        domain->is_running = true;
        with_true_pointer(domain, totals_start_from_now);
        if (heap_on_arrival.words)
            totals_publish_levels(domain, heap_on_arrival, clock_now_ns());
    }
    return agent.is_active;
}

static enum step_outcome leave(void)
{
    /* The compactor of 4.x holds on to the addresses of the agent's pointers. */
    struct domain *first = domain_after(NULL);
    bool is_collecting =
        agent.is_active && first && !agent.runtime.layout.has_domains && timing_is_in_pause(first);
    if (is_collecting || plugins_are_being_patched())
        return OUTCOME_BAD_MOMENT;
    for (struct domain *domain = NULL; agent.is_active && (domain = domain_after(domain));)
        with_true_pointer(domain, totals_publish_parting);
    agent_stand_down();
    if (!patching_restore_all())
        return OUTCOME_FAILED;
    domains_let_go();
    prepared_in = 0;
    return OUTCOME_DONE;
}

static enum step_outcome take_step(enum step step)
{
    if (step == STEP_PREPARE)
        return prepare();
    /* A recorder may tidy up after a dead one, but never in place of a living one. */
    bool is_ours = memcmp(&mailbox->recorder, &agent.recorder, sizeof agent.recorder) == 0;
    if (!is_ours && (step != STEP_LEAVE || !link_is_recorder_gone()))
        return OUTCOME_TAKEN;
    if (step == STEP_CHOOSE_BLOCKS)
        return choose_blocks() ? OUTCOME_DONE : OUTCOME_FAILED;
    if (!mailbox->are_all_parked)
        return OUTCOME_FAILED;
    if (step == STEP_LEAVE)
        return leave();
    return activate() ? OUTCOME_DONE : OUTCOME_FAILED;
}

enum step_outcome gcblame_take_step(enum step step)
{
    int saved_errno = errno;
    enum step_outcome outcome = take_step(step);
    mailbox->are_all_parked = false;
    mailbox->is_holding = false;
    errno = saved_errno;
    return outcome;
}
