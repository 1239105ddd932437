/* Writes the code that allocation sites and the runtime's functions are led to. It all lies within
 * reach of the module whose load address is `bias`, and none of it writes to the stack: OCaml 4
 * only turns a fault into Stack_overflow in its own code, and a fiber has no room to spare. The
 * site's own call is safe, since any site may call the collector.
 *
 * A site calls a trampoline that all sites of its size share, and its return address picks the
 * countdown. A trampoline for each site would crowd the program out of the instruction cache. A
 * site in a tight loop, where a call would double the time, jumps to a copy of the loop instead. */
#pragma once

#include "arch/arch.h"

#include <stdbool.h>
#include <stddef.h>

/* Whether patches and generated code anywhere in that range can reach each other. */
bool code_is_within_reach(uintptr_t start, uintptr_t end);

/* After writing code, and before any thread runs it. */
void code_was_written(const void *start, size_t size_bytes);

/* How to lead a place in the runtime to the agent, and carry on from there. */
struct entry_patch {
    uint32_t address; /* as linked; 0 if the code cannot be patched */
    uint8_t original[ENTRY_PATCH_MAX_BYTES];
    uint8_t patch_bytes, displaced_bytes;
    struct displaced_code displaced;
};

/* Fills a slot of ENTRY_SLOT_BYTES with a way on to `replacement`, and the displaced code. Gives
 * the bytes that lead there, and returns what to call to run the original function. */
void *entry_patch_write(uint8_t *slot, const struct entry_patch *entry, uintptr_t bias,
                        const void *replacement, uint8_t patch[ENTRY_PATCH_MAX_BYTES]);

/* Where a thread that is `offset` bytes into the slot would be without the patch, as linked; or 0
 * if the slot was called, so that the thread has a return address. */
uint32_t entry_patch_origin(const struct entry_patch *entry, size_t offset);

struct trampoline_context {
    uint8_t *common;
    uintptr_t bias, code_start;
    uint32_t countdowns_offset; /* of the module's first, from the thread's stub state */
    uint8_t young_limit_offset;
};

/* Writes what all of a module's trampolines share, at `context->common`. */
void trampoline_write_common(const struct trampoline_context *context, void (*slow_path)(void));

/* Writes code that counts down for its caller, then allocates as that would have. */
void trampoline_write(const struct trampoline_context *context, uint8_t *at,
                      const struct trampoline *trampoline);

/* Whether its sites have lowered the allocation pointer by the time that they call it. */
bool trampoline_follows_subtraction(const struct trampoline *trampoline);

/* Where a shared trampoline goes on from, once the slow path has done its allocation. */
const uint8_t *trampoline_exit(const uint8_t *common);

/* Addresses are as linked. */
struct site_patch {
    uint32_t address, patch_bytes, words;
    const struct trampoline *trampoline;
    uintptr_t target; /* its trampoline, or the copy of its loop */
    bool is_in_loop;
    uint8_t young_limit_offset;
};

/* Patches the site at `at`, or undoes that. False, with nothing changed, if it holds other code. */
bool site_switch(uint8_t *at, const struct site_patch *site, bool to_patched);

/* Fills LOOP_COPY_BYTES, aligned to as much. A copy says where it came from, so that whoever finds
 * a thread in it can tell the original. */
void loop_copy_write(const struct trampoline_context *context, uint8_t *place,
                     const struct moved_loop *loop, uint32_t countdown);

static inline uintptr_t loop_copy_holding(uintptr_t pc)
{
    return pc - pc % LOOP_COPY_BYTES;
}

/* In the program's own code. */
struct loop_place {
    uintptr_t origin;    /* where the thread would be; 0 while it counts or allocates */
    uintptr_t patch_end; /* of the loop's site */
    uintptr_t resume;    /* where the site goes on with the memory in hand */
    bool is_counting;
};

/* `copy` has the LOOP_COPY_BYTES that hold `pc`. Zeros if they are not the copy of a loop. */
struct loop_place loop_copy_place(const void *bytes, uintptr_t pc);
