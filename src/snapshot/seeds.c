#include "snapshot/seeds.h"

#include "base/containers.h"

#include <string.h>

/* FNV-1a. */
static uint64_t mix(uint64_t hash, const void *bytes, size_t size_bytes)
{
    for (size_t i = 0; i < size_bytes; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return text ? mix(hash, text, strlen(text) + 1) : hash;
}

struct seed *seeds_find(struct seeds *seeds, struct heap_root root, uint64_t number)
{
    uint64_t hash = mix_text(mix_text(0xcbf29ce484222325, root.module), root.place.function);
    root.identity = mix(hash, (uint64_t[]){root.kind, root.place.line, number}, 3 * sizeof number);
    root.is_passing |= root.kind == HOLDER_STACK;
    if (hmgeti(seeds->by_identity, root.identity) < 0) {
        hmput(seeds->by_identity, root.identity, arrlenu(seeds->all));
        arrput(seeds->all, (struct seed){.root = root});
    }
    return &seeds->all[hmget(seeds->by_identity, root.identity)];
}

void seeds_free(struct seeds *seeds)
{
    arreach (seed, seeds->all)
        arrfree(seed->values);
    arrfree(seeds->all);
    hmfree(seeds->by_identity);
}
