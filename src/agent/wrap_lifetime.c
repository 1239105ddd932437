/* Wrappers for the start and end of a program or domain, so that its totals are whole. */
#include "agent/c_words.h"
#include "agent/wrappers.h"

WRAPPER(start_program)
{
    struct domain *domain = domain_current();
    if (domain)
        totals_publish(domain, clock_now_ns());
    if (agent.counts_lines)
        return wrappers_enter_ocaml(SYMBOL_START_PROGRAM, WRAPPER_ARGUMENTS);
    return CALL_ORIGINAL(SYMBOL_START_PROGRAM);
}

WRAPPER(domain_ends)
{
    struct domain *domain = domain_current();
    if (domain) {
        domain->is_running = false;
        domain->measures.timing.explicit_pc = 0;
        if (agent.counts_lines)
            c_words_settle(domain);
        totals_end_domain(domain);
    }
    return CALL_ORIGINAL(SYMBOL_DOMAIN_ENDS);
}

/* With OCAMLRUNPARAM=c, the runtime frees its state before the agent's destructor could read it. */
WRAPPER(free_runtime)
{
    agent_publish_last();
    agent_stand_down();
    return CALL_ORIGINAL(SYMBOL_FREE_RUNTIME);
}

/* These skip destructors. */
static struct returned leave_program(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    agent_publish_last();
    return CALL_ORIGINAL(symbol);
}

WRAPPER_USING(unix_exit, leave_program, SYMBOL_UNIX_EXIT)
WRAPPER_USING(unix_execv, leave_program, SYMBOL_UNIX_EXECV)
WRAPPER_USING(unix_execve, leave_program, SYMBOL_UNIX_EXECVE)
WRAPPER_USING(unix_execvp, leave_program, SYMBOL_UNIX_EXECVP)
WRAPPER_USING(unix_execvpe, leave_program, SYMBOL_UNIX_EXECVPE)

void wrappers_for_lifetime(void *table[SYMBOL_WRAPPED_COUNT])
{
    table[SYMBOL_START_PROGRAM] = start_program;
    table[SYMBOL_DOMAIN_ENDS] = domain_ends;
    table[SYMBOL_FREE_RUNTIME] = free_runtime;
    table[SYMBOL_UNIX_EXIT] = unix_exit;
    table[SYMBOL_UNIX_EXECV] = unix_execv;
    table[SYMBOL_UNIX_EXECVE] = unix_execve;
    table[SYMBOL_UNIX_EXECVP] = unix_execvp;
    table[SYMBOL_UNIX_EXECVPE] = unix_execvpe;
}
