#include "agent/attach/thread_domains.h"

#include <string.h>

/* struct dom_internal has the state among its first words. */
enum { HEAD_WORDS = 4, MAX_ENTRY_BYTES = 4096 };

static ptrdiff_t self_offset; /* from the thread pointer */
static size_t state_word;

/* `second` is a copy of the locals from while the thread was the second domain's. It is now the
 * first's, so domain_self has moved back by one entry of an array. */
static void **find_self(struct host_thread_locals locals, const char *second, const void *state)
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
    void (*init_self)(int) = this_runtime()->symbols[SYMBOL_INIT_DOMAIN_SELF];
    const uintptr_t *running = this_runtime()->symbols[SYMBOL_DOMAINS_RUNNING];
    char *thread = __builtin_thread_pointer();
    struct caml_state **state =
        (struct caml_state **)(thread + this_runtime()->thread_state_offset);
    struct host_thread_locals locals = host_thread_locals_around(state);
    if (!init_self || !running || !*running || !locals.start)
        return false;
    size_t copy_bytes = roundup(locals.size_bytes, 64);
    char *before = host_map_zeroed(2 * copy_bytes);
    if (!before)
        return false;
    struct caml_state *own_state = *state;
    memcpy(before, locals.start, locals.size_bytes);
    init_self(1);
    memcpy(before + copy_bytes, locals.start, locals.size_bytes);
    init_self(0);
    void **self = find_self(locals, before + copy_bytes, *state);
    if (self) {
        self_offset = (char *)self - thread;
        *heap = runtime_heap_size(this_runtime(), *state);
        memcpy(self, before + ((char *)self - locals.start), sizeof *self);
    } else {
        memcpy(locals.start, before, locals.size_bytes);
    }
    *state = own_state;
    host_unmap(before, 2 * copy_bytes);
    return self != NULL;
}

bool thread_domains_learn(struct heap_size *heap)
{
    *heap = (struct heap_size){0};
    if (this_runtime()->layout.has_thread_local_state)
        return learn_from_main_domain(heap);
    struct caml_state *state = runtime_state(this_runtime());
    if (state)
        *heap = runtime_heap_size(this_runtime(), state);
    return true;
}

struct caml_state *thread_domains_state_of(char *thread)
{
    if (!this_runtime()->layout.has_thread_local_state)
        return runtime_state(this_runtime());
    struct caml_state *const *self = thread ? *(void **)(thread + self_offset) : NULL;
    return self ? self[state_word] : NULL;
}
