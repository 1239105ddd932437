#include "agent/alloc/pins.h"

#include "runtime/heap.h"

enum { SLOTS = 2 * DOMAIN_MAX_WATCHED, PROBED_SLOTS = 16, ADDRESS_BITS = 48, FREED = 1 };

/* A slot has a proxy's address under the generation that put it there, so that those left by an
 * earlier attach or before a fork are free. The proxy is never read through it. */
static _Atomic uint64_t *_Atomic slots;
static _Atomic uint64_t generation_bits;

/* Few programs need them. */
static bool map_slots(void)
{
    const size_t size_bytes = (SLOTS + PROBED_SLOTS) * sizeof(uint64_t);
    _Atomic uint64_t *none = NULL, *mapped = slots ? NULL : host_map_zeroed(size_bytes);
    if (mapped && !atomic_compare_exchange_strong(&slots, &none, mapped))
        host_unmap((void *)mapped, size_bytes);
    return slots;
}

static _Atomic uint64_t *first_slot(uint64_t proxy)
{
    return &slots[(proxy * 0x9e3779b97f4a7c15ULL >> 32) % SLOTS];
}

bool pins_is_bigarray(const uintptr_t *value)
{
    enum { FINALISE = 1 }; /* in struct custom_operations */
    const void *finalise = ((void *const *)value[0])[FINALISE];
    return finalise && finalise == this_runtime()->symbols[SYMBOL_FINALISE_BIGARRAY];
}

bool pins_owns_data(const uintptr_t *bigarray)
{
    uint64_t flags = ((const struct bigarray *)bigarray)->flags;
    return (flags & BIGARRAY_OWNERSHIP) == BIGARRAY_OWNS_MALLOCED;
}

pin_id pins_add(const struct domain *domain, const uintptr_t *bigarray)
{
    uint64_t proxy = ((const struct bigarray *)bigarray)->proxy;
    if (!proxy || !pins_owns_data(bigarray) || !map_slots())
        return 0;
    uint64_t generation = (uint64_t)(domain->generation | 0x8000) << ADDRESS_BITS;
    generation_bits = generation;
    _Atomic uint64_t *first = first_slot(proxy);
    for (_Atomic uint64_t *slot = first; slot < first + PROBED_SLOTS; slot++) {
        uint64_t found = *slot;
        if ((found ^ generation) >> ADDRESS_BITS &&
            atomic_compare_exchange_strong(slot, &found, generation | proxy))
            return (pin_id)(slot - slots) + 1;
    }
    return 0;
}

bool pins_is_held(pin_id pin)
{
    return pin && !(slots[pin - 1] & FREED);
}

void pins_remove(pin_id pin)
{
    if (pin)
        slots[pin - 1] = 0;
}

void pins_note_finalised(const uintptr_t *bigarray)
{
    uint64_t proxy = ((const struct bigarray *)bigarray)->proxy, generation = generation_bits;
    if (!generation || !proxy || !pins_owns_data(bigarray) ||
        ((const volatile struct bigarray_proxy *)proxy)->references != 1)
        return;
    _Atomic uint64_t *first = first_slot(proxy);
    for (_Atomic uint64_t *slot = first; slot < first + PROBED_SLOTS; slot++) {
        uint64_t pinned = generation | proxy;
        if (*slot == pinned)
            atomic_compare_exchange_strong(slot, &pinned, pinned | FREED);
    }
}
