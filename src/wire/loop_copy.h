/* A tight loop around an allocation site, laid out straight so that it can count without a detour.
 * A copy says where it came from, so that whoever finds a thread in it can tell the original. */
#pragma once

#include <stdint.h>

#define LOOP_COPY_MAGIC 0x706f6f6c62636701ULL

enum {
    LOOP_MAX_INSTRUCTIONS = 32,
    LOOP_TOP_OFFSET = 10,     /* where each turn begins, after the countdown is first loaded */
    LOOP_COUNTING_BYTES = 29, /* before the site's own code */
    LOOP_COPY_BYTES = 512,
};

/* Addresses are as linked. */
struct loop_map {
    uint32_t patch_end; /* of its site */
    uint32_t resume;    /* where the site goes on with the memory in hand */
    uint32_t count;
    uint32_t addresses[LOOP_MAX_INSTRUCTIONS]; /* of the instructions after the site, */
    uint8_t offsets[LOOP_MAX_INSTRUCTIONS];    /* and where each is in the copy */
};

struct loop_copy {
    _Alignas(LOOP_COPY_BYTES) uint8_t code[288];
    uint64_t magic, bias;
    struct loop_map map;
};

static inline uintptr_t loop_copy_holding(uintptr_t pc)
{
    return pc - pc % LOOP_COPY_BYTES;
}

/* Where the program would be without the copy; 0 if it is counting or allocating. */
static inline uintptr_t loop_copy_origin(const struct loop_copy *copy, uintptr_t pc)
{
    for (uint32_t i = 0; i < copy->map.count && i < LOOP_MAX_INSTRUCTIONS; i++)
        if (copy->map.offsets[i] == pc % LOOP_COPY_BYTES)
            return copy->bias + copy->map.addresses[i];
    return 0;
}
