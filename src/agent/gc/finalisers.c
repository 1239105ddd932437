#include "agent/gc/finalisers.h"

#include "agent/gc/timing.h"

/* Per thread, since a finaliser can let another thread run. 0 outside a batch. */
static THREAD_LOCAL uint64_t batch_start_ns;

static uint64_t cpu_outside_pauses_ns(void)
{
    return host_thread_cpu_ns() - timing_thread_pause_cpu_ns();
}

void finalisers_begin_batch(void)
{
    if (session_is_active())
        batch_start_ns = cpu_outside_pauses_ns();
}

struct returned finalisers_run(WRAPPER_PARAMETERS)
{
    uint64_t outer_start_ns = batch_start_ns;
    batch_start_ns = 0;
    struct returned result = CALL_ORIGINAL(SYMBOL_RUN_FINALISERS);
    struct domain *domain = batch_start_ns ? domain_current() : NULL;
    if (domain)
        domain->shared->totals.finaliser_cpu_ns += cpu_outside_pauses_ns() - batch_start_ns;
    batch_start_ns = outer_start_ns;
    return result;
}
