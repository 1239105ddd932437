#include "agent/domain/domain.h"

#include "agent/session/link.h"
#include "agent/session/random.h"

static struct domain *_Atomic domains[PROCESS_MAX_DOMAINS];
static atomic_uint domain_count;
static uint32_t generation = 1;
static size_t locals_bytes;

static THREAD_LOCAL const struct stub_state *bound_stubs;

/* What domain_current last found on this thread. A service asks at every system call. */
static THREAD_LOCAL struct recent_domain {
    struct domain *domain;
    struct caml_state *state;
    uint32_t generation;
} recent;

/* Never read, and never touched unless a domain could not be set up. */
static struct domain *nobody;

const struct stub_state *domain_of_nobody(void)
{
    if (!nobody && (nobody = host_map_zeroed(sizeof *nobody)))
        nobody->stubs.major_words = &nobody->stubs.major_words_seen;
    return nobody ? &nobody->stubs : NULL;
}

size_t domain_reserve_local(size_t size_bytes)
{
    enum { CACHE_LINE_BYTES = 64 };
    size_t offset = locals_bytes;
    locals_bytes += roundup(size_bytes, CACHE_LINE_BYTES);
    return offset;
}

static void start_measuring(struct domain *domain)
{
    host_clear(domain->locals, locals_bytes);
    host_clear(domain->stubs.known_callers, sizeof domain->stubs.known_callers);
    domain->stubs.major_words_seen = UINTPTR_MAX;
    domain->stubs.slow_stack = domain->slow_stack + sizeof domain->slow_stack;
    domain->generation = generation;
    domain->is_in_pause = false;
    domain->ring_written_bytes = 0;
    uint64_t seed = session_settings()->seed ? session_settings()->seed : link_token();
    domain->random = random_bits(&seed) + domain->number;

    int memory = host_create_shared_memory(sizeof domain->shared);
    if (memory >= 0 && host_map_in_place(domain->shared, sizeof domain->shared, memory)) {
        domain->shared->magic = SHARED_MAGIC;
        if (!link_send_domain(domain->number, memory))
            session_give_up("it could not reach gcblame for a while");
    } else {
        session_give_up_on_error("it could not share memory with gcblame");
    }
    host_close(memory);
}

static struct domain *create_domain(struct caml_state *state)
{
    struct domain *domain = host_map_zeroed(sizeof *domain + locals_bytes);
    unsigned number = domain ? domain_count++ : PROCESS_MAX_DOMAINS;
    if (number >= PROCESS_MAX_DOMAINS) {
        session_give_up("it has no memory left for gcblame's counters");
        return NULL;
    }
    domain->stubs.major_words = runtime_recent_major_words(this_runtime(), state);
    domain->stubs.slow_stack = domain->slow_stack + sizeof domain->slow_stack;
    domain->stubs.self = domain;
    if (this_runtime()->layout.has_fibers) {
        domain->stubs.fiber = &STATE_FIELD(this_runtime(), state, current_stack);
        domain->stubs.fiber_pc_offset = this_runtime()->fiber_top_bytes - RETURN_ADDRESS_BYTES;
    }
    domain->state = state;
    domain->number = number;
    domains[number] = domain;
    return domain;
}

static struct domain *domain_numbered(unsigned number)
{
    return atomic_load_explicit(&domains[number], memory_order_acquire);
}

static struct domain *find_domain(const struct caml_state *state)
{
    for (unsigned i = 0, count = MIN(domain_count, PROCESS_MAX_DOMAINS); i < count; i++) {
        struct domain *domain = domain_numbered(i);
        if (domain && domain->state == state)
            return domain;
    }
    return NULL;
}

struct domain *domain_reserve(struct caml_state *state)
{
    struct domain *domain = find_domain(state);
    return domain ? domain : create_domain(state);
}

bool domain_owns_stub_state(const void *stubs)
{
    for (unsigned i = 0, count = MIN(domain_count, PROCESS_MAX_DOMAINS); i < count; i++)
        if (stubs == domain_numbered(i)) /* a domain begins with its stub state */
            return true;
    return stubs == nobody;
}

__attribute__((noinline)) static struct domain *find_current(struct caml_state *state)
{
    struct domain *domain = domain_of(state);
    if (domain)
        recent = (struct recent_domain){domain, state, generation};
    return domain;
}

struct domain *domain_current(void)
{
    if (!session_is_active())
        return NULL;
    struct caml_state *state = runtime_state(this_runtime());
    return state == recent.state && generation == recent.generation ? recent.domain
                                                                    : find_current(state);
}

struct domain *domain_of(struct caml_state *state)
{
    if (!state)
        return NULL;
    struct domain *domain = find_domain(state);
    if (domain && domain->generation == generation)
        return domain;

    if (domain || (domain = create_domain(state)))
        start_measuring(domain);
    return session_is_active() ? domain : NULL;
}

/* For when a thread has to stay with the stub state of another domain. */
static void stop_slow_paths(void)
{
    session_give_up_on_error("gcblame could not follow it into a new thread");
    for (unsigned i = 0, count = MIN(domain_count, PROCESS_MAX_DOMAINS); i < count; i++)
        if (domain_numbered(i))
            domain_numbered(i)->stubs.slow_stack = NULL;
}

void domain_bind_thread(struct domain *domain)
{
    /* A new thread starts with its creator's stub state, which two domains must never share. */
    const struct stub_state *stubs = domain ? &domain->stubs : &nobody->stubs;
    if (session_is_exact() && bound_stubs != stubs && (domain || !bound_stubs)) {
        bound_stubs = stubs;
        if (!stubs_bind(stubs) && domain_count > 1)
            stop_slow_paths();
    }
}

void domain_forget_binding(char *thread)
{
    if (thread)
        *(const struct stub_state **)host_variable_of_thread(thread, &bound_stubs) = NULL;
}

struct domain *domain_after(const struct domain *previous)
{
    unsigned count = MIN(domain_count, PROCESS_MAX_DOMAINS);
    for (unsigned i = previous ? previous->number + 1 : 0; i < count; i++) {
        struct domain *domain = domain_numbered(i);
        if (domain && domain->generation == generation)
            return domain;
    }
    return NULL;
}

void domains_let_go(void)
{
    for (struct domain *domain = NULL; (domain = domain_after(domain));)
        if (!host_map_in_place(domain->shared, sizeof domain->shared, -1) && session_is_exact())
            domain->shared->silent_reason = SILENT_SANDBOX; /* patched code may yet count there */
    generation++;
}
