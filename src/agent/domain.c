#include "agent/domain.h"

#include "agent/link.h"
#include "agent/mapping.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static_assert(offsetof(struct domain, measures.known_callers) == KNOWN_CALLERS &&
                  sizeof(struct known_caller) == 32,
              "as the stubs expect");

static struct domain *_Atomic domains[PROCESS_MAX_DOMAINS];
static atomic_uint domain_count;

static THREAD_LOCAL const struct thread_block *bound_block;

THREAD_LOCAL struct recent_domain domain_recent;

/* Never read, and never touched unless a domain could not be set up. */
static struct domain *nobody;

const struct thread_block *domain_of_nobody(void)
{
    if (!nobody && (nobody = mapping_zeroed(sizeof *nobody)))
        nobody->block.major_words = &nobody->block.major_words_seen;
    return nobody ? &nobody->block : NULL;
}

/* A memfd obeys the limit on file sizes, on pain of SIGXFSZ. */
static int create_shared_memory(void)
{
    struct rlimit limit;
    errno = EFBIG;
    if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < sizeof(struct shared_domain))
        return -1;
    int memory = memfd_create("gcblame", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memory >= 0 && (ftruncate(memory, sizeof(struct shared_domain)) ||
                        fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))) {
        close(memory);
        return -1;
    }
    return memory;
}

/* With -1, memory that nobody shares. */
static bool map_shared_part(struct domain *domain, int memory)
{
    int flags = MAP_FIXED | (memory < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED);
    return mmap(domain->shared, sizeof domain->shared, PROT_READ | PROT_WRITE, flags, memory, 0) !=
           MAP_FAILED;
}

static void start_measuring(struct domain *domain)
{
    if (madvise(&domain->measures, sizeof domain->measures, MADV_DONTNEED)) /* after mlockall */
        memset(&domain->measures, 0, sizeof domain->measures);
    domain->generation = agent.generation;
    domain->block.major_words_seen = UINTPTR_MAX;
    sampler_start(domain);

    int memory = create_shared_memory();
    bool is_shared = memory >= 0 && map_shared_part(domain, memory);
    if (is_shared) {
        domain->shared->magic = SHARED_MAGIC;
        if (!link_send_domain(domain->number, memory))
            link_give_up("it could not reach gcblame for a while");
    } else {
        link_give_up("it could not share memory with gcblame: %m");
    }
    if (memory >= 0)
        close(memory);
}

static struct domain *create_domain(struct caml_state *state)
{
    struct domain *domain = mapping_zeroed(sizeof *domain);
    unsigned number = domain ? domain_count++ : PROCESS_MAX_DOMAINS;
    if (number >= PROCESS_MAX_DOMAINS) {
        link_give_up("it has no memory left for gcblame's counters");
        return NULL;
    }
    domain->block = (struct thread_block){
        .major_words = runtime_recent_major_words(&agent.runtime, state),
        .slow_stack = domain->slow_stack + sizeof domain->slow_stack,
        .self = domain,
    };
    if (agent.runtime.layout.has_domains) {
        domain->block.fiber = &STATE_FIELD(&agent.runtime, state, current_stack);
        domain->block.fiber_pc_offset = agent.runtime.fiber_top_bytes - RETURN_ADDRESS_BYTES;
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

bool domain_owns_block(const void *block)
{
    for (unsigned i = 0, count = MIN(domain_count, PROCESS_MAX_DOMAINS); i < count; i++)
        if (block == domain_numbered(i)) /* a domain begins with its block */
            return true;
    return block == nobody;
}

struct domain *domain_find_current(struct caml_state *state)
{
    struct domain *domain = domain_of(state);
    if (domain)
        domain_recent = (struct recent_domain){domain, state, agent.generation};
    return domain;
}

struct domain *domain_of(struct caml_state *state)
{
    if (!state)
        return NULL;
    struct domain *domain = find_domain(state);
    if (domain && domain->generation == agent.generation)
        return domain;

    int saved_errno = errno;
    if (domain || (domain = create_domain(state)))
        start_measuring(domain);
    errno = saved_errno;
    return agent.is_active ? domain : NULL;
}

void domain_bind_thread(struct domain *domain)
{
    /* A new thread starts with its creator's block, which two domains must never share. */
    const struct thread_block *block = domain ? &domain->block : &nobody->block;
    if (bound_block != block && (domain || !bound_block)) {
        bound_block = block;
        thread_set_block(block);
    }
}

void domain_forget_binding(char *thread)
{
    ptrdiff_t offset = (char *)&bound_block - (char *)__builtin_thread_pointer();
    if (thread)
        *(const struct thread_block **)(thread + offset) = NULL;
}

struct domain *domain_after(const struct domain *previous)
{
    unsigned count = MIN(domain_count, PROCESS_MAX_DOMAINS);
    for (unsigned i = previous ? previous->number + 1 : 0; i < count; i++) {
        struct domain *domain = domain_numbered(i);
        if (domain && domain->generation == agent.generation)
            return domain;
    }
    return NULL;
}

void domains_let_go(void)
{
    for (struct domain *domain = NULL; (domain = domain_after(domain));)
        map_shared_part(domain, -1);
    agent.generation++;
}

void domains_restart_after_fork(void)
{
    domains_let_go();
    struct domain *domain = domain_current();
    if (domain)
        totals_start_from_now(domain);
}
