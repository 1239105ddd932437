#include "agent/hooks/events.h"

#include "agent/gc/timing.h"

enum { NOT_A_CAUSE = -1 };

/* Where a part promotes what its roots led to, the cause is allocation again. */
static int cause_of_event(int event)
{
    const struct event_numbers *events = &this_runtime()->layout.events;
    if (event == events->local_roots || event == events->mark_roots)
        return CAUSE_STACKS;
    if (event == events->remembered_set)
        return CAUSE_REMEMBERED_SET;
    if (event == events->ephemeron_mark || event == events->ephemeron_sweep)
        return CAUSE_EPHEMERONS;
    if (event == events->local_roots_promote || event == events->remembered_set_promote)
        return NO_CAUSE;
    return NOT_A_CAUSE;
}

/* The runtime joins another domain's section from several places in domain.c, by calls that a C
 * compiler may inline. Each passes here, which is in another file. */
static bool is_following(int event)
{
    return event == this_runtime()->layout.events.following;
}

WRAPPER(event_begins)
{
    int event = (int)arg1, cause = cause_of_event(event);
    struct domain *domain = cause != NOT_A_CAUSE || is_following(event) ? domain_current() : NULL;
    if (domain && is_following(event))
        timing_enter(domain, PHASE_SYNC, BY_STOP_THE_WORLD);
    else if (domain)
        timing_switch_cause(domain, cause);
    return CALL_ORIGINAL(SYMBOL_EVENT_BEGINS);
}

WRAPPER(event_ends)
{
    int event = (int)arg1;
    struct domain *domain =
        cause_of_event(event) != NOT_A_CAUSE || is_following(event) ? domain_current() : NULL;
    if (domain && is_following(event))
        timing_leave_hook(domain, BY_STOP_THE_WORLD);
    else if (domain)
        timing_switch_cause(domain, NO_CAUSE);
    return CALL_ORIGINAL(SYMBOL_EVENT_ENDS);
}

void wrappers_for_events(void *table[SYMBOL_WRAPPED_COUNT])
{
    table[SYMBOL_EVENT_BEGINS] = event_begins;
    table[SYMBOL_EVENT_ENDS] = event_ends;
}
