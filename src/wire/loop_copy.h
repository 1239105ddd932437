/* A tight loop around an allocation site, laid out straight so that it can count without a detour.
 * A copy says where it came from, so that whoever finds a thread in it can tell the original. */
#pragma once

#include <stdint.h>

#define LOOP_COPY_MAGIC 0x706f6f6c62636701ULL

enum {
    LOOP_MAX_INSTRUCTIONS = 32,
    LOOP_MAX_BYTES = 250,
    LOOP_PRELUDE_BYTES = 64,  /* a cache line, so that a short loop fits in the next */
    LOOP_ENTRY_OFFSET = 54,   /* in the prelude: where the site jumps to */
    LOOP_COLLECT_OFFSET = 32, /* in the prelude: a jump to the collector's stub */
    LOOP_COUNTING_BYTES = 14, /* at the top of the loop, before the site's own code */
    LOOP_COPY_BYTES = 512,
};

/* Addresses are as linked. */
struct loop_map {
    uint32_t patch_end; /* of its site */
    uint32_t resume;    /* where the site goes on with the memory in hand */
    uint32_t collect;   /* where it goes if the minor heap is full */
    uint32_t count;
    uint32_t addresses[LOOP_MAX_INSTRUCTIONS]; /* of the instructions after the site, */
    uint8_t offsets[LOOP_MAX_INSTRUCTIONS];    /* and where each is in `code` */
};

struct loop_copy {
    _Alignas(LOOP_COPY_BYTES) uint8_t prelude[LOOP_PRELUDE_BYTES];
    uint8_t code[LOOP_MAX_BYTES];
    uint64_t magic, bias;
    struct loop_map map;
};

_Static_assert(sizeof(struct loop_copy) == LOOP_COPY_BYTES, "a pc tells its copy");

static inline uintptr_t loop_copy_holding(uintptr_t pc)
{
    return pc - pc % LOOP_COPY_BYTES;
}

/* Where the program would be without the copy; 0 if it is counting or allocating. */
static inline uintptr_t loop_copy_origin(const struct loop_copy *copy, uintptr_t pc)
{
    for (uint32_t i = 0; i < copy->map.count && i < LOOP_MAX_INSTRUCTIONS; i++)
        if (LOOP_PRELUDE_BYTES + (uintptr_t)copy->map.offsets[i] == pc % LOOP_COPY_BYTES)
            return copy->bias + copy->map.addresses[i];
    return 0;
}
