/* A tight loop around an allocation site, laid out straight so that it counts without a call. */
#pragma once

#include "arch/arch.h"

#define LOOP_COPY_MAGIC 0x706f6f6c62636701ULL

enum {
    LOOP_PRELUDE_BYTES = 64,  /* a cache line, so that a short loop fits in the next */
    LOOP_ENTRY_OFFSET = 54,   /* in the prelude: where the site jumps to */
    LOOP_COLLECT_OFFSET = 32, /* in the prelude: a jump to the collector's stub */
    LOOP_COUNTING_BYTES = 14, /* at the top of the loop, before the site's own code */
};

struct loop_copy {
    uint8_t prelude[LOOP_PRELUDE_BYTES];
    uint8_t code[MOVED_MAX_BYTES];
    uint64_t magic, bias;
    struct loop_map map;
};

_Static_assert(sizeof(struct loop_copy) <= LOOP_COPY_BYTES, "a pc tells its copy");
