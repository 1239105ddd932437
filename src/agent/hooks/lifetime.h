/* The start and end of a program or domain, so that its totals are whole. */
#pragma once

#include "agent/domain/domain.h"
#include "agent/patch/wrapper.h"

void wrappers_for_lifetime(void *table[SYMBOL_WRAPPED_COUNT]);

/* Leaves out all that the process has done so far. The runtime must be in a call to C. */
void lifetime_start_from_now(struct domain *domain);

/* Publishes this thread's domain for what may be the last time: before exit or exec. */
void lifetime_publish_last(void);

/* The same before exit, which may have to wait for a heap snapshot. */
void lifetime_exit(void);
