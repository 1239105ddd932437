/* Finds the domain of a thread that the agent has never seen. On 5.x a thread that waits has no
 * domain state; only domain_self, a private thread-local of runtime/domain.c, says where it
 * belongs.
 */
#pragma once

#include "agent/session/session.h"

/* Call first, with signals blocked. Also measures the heap, which an idle program would never
 * report: zeros if the runtime has not started. False if domain_self cannot be found. */
bool thread_domains_learn(struct heap_size *heap);

/* By its thread pointer. NULL for a thread outside OCaml. Takes no lock. */
struct caml_state *thread_domains_state_of(char *thread);
