#include "agent/membership.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

/* struct dom_internal has the state among its first words. */
enum { HEAD_WORDS = 4 };

static ptrdiff_t self_offset; /* from the thread pointer; 0 until it is known */
static size_t state_word;

struct thread_locals {
    char *start;
    size_t size_bytes;
};

static int find_locals_of_runtime(struct dl_phdr_info *module, size_t info_bytes, void *out)
{
    (void)info_bytes;
    uintptr_t known = (uintptr_t)__builtin_thread_pointer() + agent.runtime.thread_state_offset;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_TLS &&
            known - (uintptr_t)module->dlpi_tls_data < segment->p_memsz) {
            *(struct thread_locals *)out =
                (struct thread_locals){module->dlpi_tls_data, segment->p_memsz};
            return 1;
        }
    }
    return 0;
}

/* caml_init_domain_self has just set two of the zeroed variables. */
static void find_self(struct thread_locals locals, const struct caml_state *state)
{
    char *first = locals.start + (-(uintptr_t)locals.start % sizeof(void *));
    for (char *at = first; at + sizeof(void *) <= locals.start + locals.size_bytes;
         at += sizeof(void *)) {
        void *const *self = *(void *const **)at;
        for (size_t word = 0; self && (const void *)self != state && word < HEAD_WORDS; word++) {
            if (self[word] == state) {
                self_offset = at - (char *)__builtin_thread_pointer();
                state_word = word;
                return;
            }
        }
    }
}

/* The calling thread poses as one of the main domain's for a moment. */
static bool learn_from_main_domain(struct heap_size *heap)
{
    void (*init_self)(int) = agent.runtime.symbols[SYMBOL_INIT_DOMAIN_SELF];
    const uintptr_t *running = agent.runtime.symbols[SYMBOL_DOMAINS_RUNNING];
    struct thread_locals locals;
    if (!init_self || !running || !*running || !dl_iterate_phdr(find_locals_of_runtime, &locals))
        return false;
    void *saved =
        mmap(NULL, locals.size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (saved == MAP_FAILED)
        return false;
    memcpy(saved, locals.start, locals.size_bytes);
    memset(locals.start, 0, locals.size_bytes);
    init_self(0);
    struct caml_state *state = runtime_state(&agent.runtime);
    if (state)
        find_self(locals, state);
    if (self_offset)
        *heap = runtime_heap_size(&agent.runtime, state);
    memcpy(locals.start, saved, locals.size_bytes);
    munmap(saved, locals.size_bytes);
    return self_offset != 0;
}

bool membership_learn(struct heap_size *heap)
{
    *heap = (struct heap_size){0};
    if (agent.runtime.layout.has_domains)
        return learn_from_main_domain(heap);
    struct caml_state *state = runtime_state(&agent.runtime);
    if (state)
        *heap = runtime_heap_size(&agent.runtime, state);
    return true;
}

struct caml_state *membership_state_of(char *thread)
{
    if (!agent.runtime.layout.has_domains)
        return runtime_state(&agent.runtime);
    struct caml_state *const *self = thread ? *(void **)(thread + self_offset) : NULL;
    return self ? self[state_word] : NULL;
}
