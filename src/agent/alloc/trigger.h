/* Sampled mode probes the minor heap through Gc.Memprof's trigger, so that no OCaml code is
 * patched. A program may use Memprof as well. Then whichever of the two triggers comes first is in
 * place, and Memprof sees only its own. */
#pragma once

#include "agent/domain/domain.h"
#include "runtime/memprof.h"

/* Draws the next probe, and puts its trigger in place. Gaps have no memory, so that may be done at
 * any time, as long as the runtime's allocation pointer is true. Does nothing in other modes. */
void trigger_arm(struct domain *domain);

/* Whether the trigger in place is the agent's. These two work even after it has stood down. */
bool trigger_is_ours(struct caml_state *state);

/* Puts Memprof's own in place. */
void trigger_give_back(struct caml_state *state);

/* After Memprof has run: takes up what it has done to the trigger. */
void trigger_follow_memprof(struct domain *domain);

/* Whether an allocation has left the fast path for no other reason. */
bool trigger_alone_was_passed(struct domain *domain);

/* Takes the probes of the allocation at the runtime's pointer, and arms the trigger again. Unless
 * it `was_drawn_for`, as when Memprof has moved it, they are drawn now. */
void trigger_probe(struct domain *domain, struct young_allocation allocation, bool was_drawn_for);

/* For every domain, while none of them runs. Memprof must never be left with a trigger of ours. */
void trigger_give_all_back(void);
