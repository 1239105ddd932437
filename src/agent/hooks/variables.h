/* The agent's entries in the runtime's own hook variables. Whatever was there before still runs. */
#pragma once

#include "agent/domain/domain.h"

void hooks_chain(void);

/* Call in each minor collection. Puts the agent back where the program has replaced a hook of the
 * minor collector without passing calls on. */
void hooks_check_reached(struct domain *domain);

/* In a compaction, the hook for roots has the runtime move the samples. */
void hooks_note_compacting(struct domain *domain, bool is_compacting);
