/* The bare agent is a build of the agent that needs no loader and no C library, for programs that
 * cannot load the usual one: static ones, those on musl or an old glibc, and those that have a root
 * or a seccomp filter of their own. The recorder copies it into the program, and tells it here what
 * a loader would. */
#pragma once

#include <stdint.h>

#define BARE_AGENT_FILE "libgcblame-bare.so"
#define BARE_SURROUNDINGS_SYMBOL "gcblame_surroundings"

/* Always there, so that a later recorder finds it. */
#define BARE_AGENT_ADDRESS 0x2fe000000000

/* The room for its thread-local variables, which all start as zeros. */
enum { BARE_LOCALS_BYTES = 496 };

struct code_map {
    uint32_t count;
    struct code_map_entry {
        uint64_t start, end, bias;
        uint64_t unwind_index; /* its .eh_frame_hdr, or 0 */
        char path[256];        /* "" for the executable */
    } entries[128];
};

struct surroundings {
    /* Functions, or 0. Without the second and third, the agent wraps fork and exit instead. */
    uint64_t clock_gettime, register_atfork, cxa_atexit, pthread_key_create, pthread_setspecific;

    /* From the thread pointer: the executable's thread-local variables, and the kernel's name for
     * the thread, which the C library keeps in 32 bits. */
    int64_t locals_offset, thread_id_offset;
    uint64_t locals_bytes;

    struct told_symbol {
        char name[24];
        uint64_t address; /* or distance from the thread pointer */
        uint64_t is_thread_local;
    } symbols[3];

    struct code_map code;

    /* In the place of .eh_frame_hdr, which a static program lacks: see CFI_FAR_INDEX. */
    struct made_index {
        uint64_t base;
        uint8_t version, encodings[3];
        uint32_t unused, count;
        uint32_t pairs[1 << 18][2];
    } index;
};
