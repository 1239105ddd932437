#include "agent/membership.h"

#include "base/macros.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

/* struct dom_internal has the state among its first words. */
enum { HEAD_WORDS = 4, MAX_ENTRY_BYTES = 4096 };

static ptrdiff_t self_offset; /* from the thread pointer */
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

/* `second` is a copy of the locals from while the thread was the second domain's. It is now the
 * first's, so domain_self has moved back by one entry of an array. */
static void **find_self(struct thread_locals locals, const char *second, const void *state)
{
    for (size_t at = -(uintptr_t)locals.start % sizeof(void *);
         at + sizeof(void *) <= locals.size_bytes; at += sizeof(void *)) {
        void **variable = (void **)(locals.start + at);
        void *const *self = *variable;
        uintptr_t moved_bytes = *(const uintptr_t *)(second + at) - (uintptr_t)self;
        if (self == state || moved_bytes == 0 || moved_bytes > MAX_ENTRY_BYTES)
            continue;
        for (state_word = 0; state_word < HEAD_WORDS; state_word++)
            if (self[state_word] == state)
                return variable;
    }
    return NULL;
}

/* The calling thread poses as one of the main domain's for a moment. Only the two variables that
 * this sets are put back: other threads may be writing to the rest. */
static bool learn_from_main_domain(struct heap_size *heap)
{
    void (*init_self)(int) = agent.runtime.symbols[SYMBOL_INIT_DOMAIN_SELF];
    const uintptr_t *running = agent.runtime.symbols[SYMBOL_DOMAINS_RUNNING];
    struct thread_locals locals;
    if (!init_self || !running || !*running || !dl_iterate_phdr(find_locals_of_runtime, &locals))
        return false;
    size_t copy_bytes = roundup(locals.size_bytes, 64);
    char *before =
        mmap(NULL, 2 * copy_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (before == MAP_FAILED)
        return false;
    char *thread = __builtin_thread_pointer();
    struct caml_state **state = (struct caml_state **)(thread + agent.runtime.thread_state_offset);
    struct caml_state *own_state = *state;
    memcpy(before, locals.start, locals.size_bytes);
    init_self(1);
    memcpy(before + copy_bytes, locals.start, locals.size_bytes);
    init_self(0);
    void **self = find_self(locals, before + copy_bytes, *state);
    if (self) {
        self_offset = (char *)self - thread;
        *heap = runtime_heap_size(&agent.runtime, *state);
        memcpy(self, before + ((char *)self - locals.start), sizeof *self);
    } else {
        memcpy(locals.start, before, locals.size_bytes);
    }
    *state = own_state;
    munmap(before, 2 * copy_bytes);
    return self != NULL;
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
