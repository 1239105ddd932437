/* A domain of the program; on OCaml 4, the runtime. Only the thread that holds the domain's lock
 * touches what the agent keeps for it, or any one thread while the world is stopped. A domain that
 * ends leaves its runtime state, and so all this, to a later one. */
#pragma once

#include "agent/session/session.h"
#include "arch/stubs.h"
#include "wire/records.h"
#include "wire/shared.h"

struct domain {
    struct stub_state stubs;
    struct caml_state *state;
    uint32_t number;
    uint32_t generation; /* of its shared memory; see domains_let_go */
    bool is_running;     /* it has entered OCaml and not ended, so it has a stack to walk */
    bool is_in_pause;
    uintptr_t memprof_trigger; /* while the agent's is in its place: see alloc/trigger.h */
    uint64_t random;
    uint64_t ring_written_bytes;

    _Alignas(LARGEST_PAGE_BYTES) char slow_stack[256 << 10]; /* signal handlers may run on it too */
    struct shared_domain shared[1];                          /* mapped in place */
    _Alignas(LARGEST_PAGE_BYTES) char locals[];
};

/* Gives a file a private `type` for each domain, and the function `name` that finds it. It starts
 * again from zeros whenever the domain gets fresh shared memory. */
#define DOMAIN_LOCAL(type, name)                                                                   \
    static size_t name##_offset;                                                                   \
    __attribute__((constructor(101))) static void name##_reserve(void)                             \
    {                                                                                              \
        name##_offset = domain_reserve_local(sizeof(type));                                        \
    }                                                                                              \
    static inline type *name(struct domain *domain)                                                \
    {                                                                                              \
        return (type *)(domain->locals + name##_offset);                                           \
    }

size_t domain_reserve_local(size_t size_bytes);

/* The calling thread's domain, set up at first use. NULL if the agent is not active, or the thread
 * is outside OCaml. */
struct domain *domain_current(void);

/* The same for any thread's runtime state, or NULL, once the agent is active. */
struct domain *domain_of(struct caml_state *state);

/* Gives a state its place, and so its stub state, without starting to measure. NULL on failure. */
struct domain *domain_reserve(struct caml_state *state);

bool domain_owns_stub_state(const void *stubs);

/* For a stopped thread, given by its thread pointer, that is bound from outside. */
void domain_forget_binding(char *thread);

/* Before the calling thread enters OCaml code: points its trampolines at its domain. */
void domain_bind_thread(struct domain *domain);

/* A stub state for counts that nobody reads. Only the first call can fail. */
const struct stub_state *domain_of_nobody(void);

/* For each domain that has been used since the last fork: for (d = NULL; (d = domain_after(d));) */
struct domain *domain_after(const struct domain *previous);

/* Lets go of all shared memory. A domain that is used again starts from zeros. */
void domains_let_go(void);

/* Returns false, having sent nothing, if the ring is full. */
static inline bool domain_push(struct domain *domain, const void *record, size_t record_bytes,
                               const void *items)
{
    const struct record_header *header = record;
    return ring_push(&domain->shared->ring, &domain->ring_written_bytes, record, record_bytes,
                     items, header->item_count * sizeof(uint32_t));
}

/* From the stub state to a countdown. */
static inline uint32_t domain_countdown_offset(uint32_t countdown)
{
    return (uint32_t)(offsetof(struct domain, shared[0].countdowns) +
                      countdown * sizeof(countdown_value));
}
