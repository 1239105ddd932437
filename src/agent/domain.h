/* All that the agent keeps for one domain; on OCaml 4, for the runtime. Only the thread that holds
 * the domain's lock touches it, or any one thread while the world is stopped. A domain that ends
 * leaves its runtime state, and so all this, to a later one. */
#pragma once

#include "agent/agent.h"
#include "agent/cpu.h"
#include "agent/fates.h"
#include "agent/sampler.h"
#include "agent/stacks.h"
#include "agent/tallies.h"
#include "agent/timing.h"
#include "agent/totals.h"
#include "base/clock.h"
#include "wire/shared.h"
#include "x86_64/stubs.h"

#include <stddef.h>

/* Starts again from zeros whenever the domain gets fresh shared memory. */
struct domain_measures {
    struct known_caller known_callers[KNOWN_CALLER_COUNT];
    uint64_t ring_written_bytes;
    uint64_t settled_direct_words; /* the runtime's count, as of c_words_settle */
    bool has_overflowed_stack, is_compacting;
    uint64_t hook_reached_in[2]; /* see hooks_check_reached */
    struct cpu_writer cpu;
    struct timing timing;
    struct totals totals;
    struct sampler sampler;
    struct stacks stacks;
    struct tallies tallies;
    struct fates fates;
};

struct domain {
    struct thread_block block;
    struct caml_state *state;
    uint32_t number;
    uint32_t generation; /* of its shared memory; see domains_restart_after_fork */
    bool is_running;     /* it has entered OCaml and not ended, so it has a stack to walk */

    _Alignas(4096) struct domain_measures measures;
    _Alignas(4096) char slow_stack[256 << 10]; /* signal handlers may run on it too */
    struct shared_domain shared[1];            /* mapped in place */
};

/* What domain_current last found on this thread. A service asks at every system call. */
extern THREAD_LOCAL struct recent_domain {
    struct domain *domain;
    struct caml_state *state;
    uint32_t generation;
} domain_recent;

struct domain *domain_find_current(struct caml_state *state);

/* The calling thread's domain, set up at first use. NULL if the agent is not active, or the thread
 * is outside OCaml. */
static inline struct domain *domain_current(void)
{
    if (!agent.is_active)
        return NULL;
    struct caml_state *state = runtime_state(&agent.runtime);
    bool is_recent = state == domain_recent.state && agent.generation == domain_recent.generation;
    return is_recent ? domain_recent.domain : domain_find_current(state);
}

/* The same for any thread's runtime state, or NULL, once the agent is active. */
struct domain *domain_of(struct caml_state *state);

/* Gives a state its place, and so its thread block, without starting to measure. NULL on failure.
 */
struct domain *domain_reserve(struct caml_state *state);

/* Whether a thread block is one of the agent's. */
bool domain_owns_block(const void *block);

/* For a stopped thread, given by its thread pointer, whose block is set from outside. */
void domain_forget_binding(char *thread);

/* Before the calling thread enters OCaml code: points its trampolines at its domain. */
void domain_bind_thread(struct domain *domain);

/* A thread block for counts that nobody reads. Only the first call can fail. */
const struct thread_block *domain_of_nobody(void);

/* For each domain that has been used since the last fork: for (d = NULL; (d = domain_after(d));) */
struct domain *domain_after(const struct domain *previous);

/* Lets go of all shared memory. A domain that is used again starts from zeros. */
void domains_let_go(void);

/* In the child: lets go of the parent's shared memory, and counts from now on. */
void domains_restart_after_fork(void);

/* Returns false, having sent nothing, if the ring is full. */
static inline bool domain_push(struct domain *domain, const void *record, size_t record_bytes,
                               const void *items)
{
    const struct record_header *header = record;
    return ring_push(&domain->shared->ring, &domain->measures.ring_written_bytes, record,
                     record_bytes, items, header->item_count * sizeof(uint32_t));
}

/* From the thread block to a countdown. */
static inline uint32_t domain_countdown_offset(uint32_t countdown)
{
    return (uint32_t)(offsetof(struct domain, shared[0].countdowns) +
                      countdown * sizeof(countdown_value));
}
