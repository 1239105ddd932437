/* Thread-local variables, in a program that has left no room for them. They lie in a table, under
 * the thread's pointer and id together: a new thread often has the pointer of one that has ended.
 */
#include "agent/host/bare.h"
#include "arch/stubs.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

enum { SLOT_COUNT = 16384, PROBES = 64, POINTER_BITS = 45, BEING_CLEARED = 1 };

static struct slot {
    _Alignas(64) char variables[BARE_LOCALS_BYTES];
    _Atomic uint64_t key;
    bool is_forking;
} slots[SLOT_COUNT + PROBES];

static const uint32_t *id_of(uintptr_t thread)
{
    return (const uint32_t *)(thread + (uintptr_t)gcblame_surroundings.thread_id_offset);
}

static uint64_t key_of(uintptr_t thread)
{
    return thread / sizeof thread | (uint64_t)*id_of(thread) << POINTER_BITS;
}

static uintptr_t thread_of(uint64_t key)
{
    return key % (1ULL << POINTER_BITS) * sizeof key;
}

/* As peek_page, which would come back here. */
static bool has_ended(uint64_t key)
{
    const long probe[6] = {-1, (long)id_of(thread_of(key)), 0, 8};
    return key != BEING_CLEARED && (stub_system_call(SYS_rt_sigprocmask, probe) != -EINVAL ||
                                    key_of(thread_of(key)) != key);
}

static bool take(struct slot *slot, uint64_t found, uint64_t key)
{
    if (!atomic_compare_exchange_strong(&slot->key, &found, BEING_CLEARED))
        return false;
    if (!slot->is_forking || thread_of(found) != thread_of(key))
        memset(slot->variables, 0, sizeof slot->variables);
    slot->is_forking = false;
    slot->key = key;
    return true;
}

__attribute__((noinline)) static struct slot *search(struct slot *first, uint64_t key)
{
    for (struct slot *slot = first; slot < first + PROBES; slot++) {
        uint64_t found = slot->key;
        if (found == key ||
            ((!found || thread_of(found) == thread_of(key)) && take(slot, found, key)))
            return slot;
    }
    /* Only many thousands of living threads could keep this waiting. */
    for (size_t i = 0;; i++) {
        uint64_t found = first[i % PROBES].key;
        if (has_ended(found) && take(&first[i % PROBES], found, key))
            return &first[i % PROBES];
    }
}

static inline struct slot *slot_of(const void *thread)
{
    struct slot *first = &slots[((uintptr_t)thread * 0x9e3779b97f4a7c15ULL >> 40) % SLOT_COUNT];
    uint64_t key = key_of((uintptr_t)thread);
    return atomic_load_explicit(&first->key, memory_order_relaxed) == key ? first
                                                                          : search(first, key);
}

/* The compiler calls this for each use, with a module and an offset. */
void *__tls_get_addr(const uintptr_t place[2]);

__attribute__((used)) void *__tls_get_addr(const uintptr_t place[2])
{
    return slot_of(__builtin_thread_pointer())->variables + place[1];
}

void *host_variable_of_thread(char *thread, void *address)
{
    return slot_of(thread)->variables +
           ((char *)address - slot_of(__builtin_thread_pointer())->variables);
}

void bare_set_forking(bool is_forking)
{
    slot_of(__builtin_thread_pointer())->is_forking = is_forking;
}
