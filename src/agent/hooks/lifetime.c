#include "agent/hooks/lifetime.h"

#include "agent/alloc/c_words.h"
#include "agent/alloc/trigger.h"
#include "agent/gc/timing.h"
#include "agent/gc/totals.h"
#include "agent/hooks/c_boundary.h"
#include "agent/session/link.h"

void lifetime_start_from_now(struct domain *domain)
{
    struct word_counts before = totals_start_from_now(domain);
    c_words_restart(domain, STATE_FIELD(this_runtime(), domain->state, young_ptr), before.direct);
    trigger_arm(domain);
}

void lifetime_publish_last(void)
{
    struct domain *domain = domain_current();
    if (domain)
        totals_publish_last(domain);
}

void lifetime_exit(void)
{
    lifetime_publish_last();
    if (session_is_active() && session_settings()->wants_exit)
        link_announce_exit();
}

WRAPPER(start_program)
{
    struct domain *domain = domain_current();
    if (domain)
        totals_publish(domain, host_now_ns());
    if (session_counts_lines())
        return c_boundary_enter_ocaml(SYMBOL_START_PROGRAM, WRAPPER_ARGUMENTS);
    return CALL_ORIGINAL(SYMBOL_START_PROGRAM);
}

WRAPPER(domain_begins)
{
    struct domain *domain = domain_current();
    if (domain)
        c_words_restart(domain, 0, totals_begin_domain(domain).direct);
    return CALL_ORIGINAL(SYMBOL_DOMAIN_BEGINS);
}

static struct returned note_end(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct domain *domain = domain_current();
    if (domain) {
        domain->is_running = false;
        timing_note_explicit_call(domain, (struct explicit_call){0});
        if (session_counts_lines())
            c_words_settle(domain);
        totals_end_domain(domain);
        c_words_restart(domain, 0, 0);
    }
    return CALL_ORIGINAL(symbol);
}

WRAPPER_USING(domain_ends, note_end, SYMBOL_DOMAIN_ENDS)
WRAPPER_USING(zero_counters, note_end, SYMBOL_ZERO_COUNTERS)

/* In caml_shutdown, the runtime frees its state before the agent's destructor could read it. */
static struct returned shut_down(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    lifetime_publish_last();
    session_stand_down();
    return CALL_ORIGINAL(symbol);
}

WRAPPER_USING(free_runtime, shut_down, SYMBOL_FREE_RUNTIME)

/* From 5.4 on it starts to do so earlier, with one of these two. */
WRAPPER_USING(stop_all_domains, shut_down, SYMBOL_STOP_ALL_DOMAINS)

WRAPPER(end_domain)
{
    bool is_last = (uint8_t)arg1;
    return is_last ? shut_down(SYMBOL_END_DOMAIN, WRAPPER_ARGUMENTS)
                   : CALL_ORIGINAL(SYMBOL_END_DOMAIN);
}

/* These skip destructors. */
static struct returned leave_program(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    lifetime_publish_last();
    return CALL_ORIGINAL(symbol);
}

WRAPPER(unix_exit)
{
    lifetime_exit();
    return CALL_ORIGINAL(SYMBOL_UNIX_EXIT);
}

WRAPPER_USING(unix_execv, leave_program, SYMBOL_UNIX_EXECV)
WRAPPER_USING(unix_execve, leave_program, SYMBOL_UNIX_EXECVE)
WRAPPER_USING(unix_execvp, leave_program, SYMBOL_UNIX_EXECVP)
WRAPPER_USING(unix_execvpe, leave_program, SYMBOL_UNIX_EXECVPE)

static int static_fork(void)
{
    return host_fork_with(patching_originals[SYMBOL_FORK]);
}

static THREAD_LOCAL uintptr_t fork_result;

static int fork_by_primitive(void)
{
    long parent = system_call(SYS_getpid);
    fork_result = ((uintptr_t(*)(uintptr_t))patching_originals[SYMBOL_UNIX_FORK])(fork_result);
    return system_call(SYS_getpid) == parent;
}

static uintptr_t unix_fork(uintptr_t unit)
{
    fork_result = unit;
    host_fork_with(fork_by_primitive);
    return fork_result;
}

WRAPPER(static_exit)
{
    host_exit();
    return CALL_ORIGINAL(SYMBOL_EXIT);
}

void wrappers_for_lifetime(void *table[SYMBOL_WRAPPED_COUNT])
{
    table[SYMBOL_START_PROGRAM] = start_program;
    if (this_runtime()->layout.keeps_counters_of_ended_domains) {
        table[SYMBOL_DOMAIN_BEGINS] = domain_begins;
        table[SYMBOL_DOMAIN_ENDS] = domain_ends;
    } else {
        table[SYMBOL_ZERO_COUNTERS] = zero_counters;
    }
    table[SYMBOL_END_DOMAIN] = end_domain;
    table[SYMBOL_STOP_ALL_DOMAINS] = stop_all_domains;
    table[SYMBOL_FREE_RUNTIME] = free_runtime;
    table[SYMBOL_FORK] = host_is_static() ? static_fork : NULL;
    table[SYMBOL_EXIT] = host_is_static() ? static_exit : NULL;
    table[SYMBOL_UNIX_FORK] = this_runtime()->is_stripped ? unix_fork : NULL;
    table[SYMBOL_UNIX_EXIT] = unix_exit;
    table[SYMBOL_UNIX_EXECV] = unix_execv;
    table[SYMBOL_UNIX_EXECVE] = unix_execve;
    table[SYMBOL_UNIX_EXECVP] = unix_execvp;
    table[SYMBOL_UNIX_EXECVPE] = unix_execvpe;
}
