/* What the recorder works out about one executable or plugin, once, for every agent that loads it.
 * It travels as a sealed memfd: this header, then the arrays. Addresses are as linked. */
#pragma once

#include "base/macros.h"
#include "wire/loop_copy.h"

#include <stddef.h>
#include <stdint.h>

/* Of the memfd, as /proc shows it. */
#define PLAN_FILE_NAME "gcblame-plan"

enum {
    PATCH_BYTES = 5,
    DETOUR_MAX_PATCH_BYTES = 6,
    DETOUR_MAX_CODE_BYTES = 48,
    PLAN_MAX_SYMBOLS = 96,
    PLAN_STRETCH_BYTES = 512,
    COUNTDOWN_SHIFT = 4, /* sites lie over 16 bytes apart: each writes a header and a field */
};

enum plan_frame_role {
    ROLE_CALL,
    ROLE_ALLOCATION,
    ROLE_POLL,
    ROLE_ENTRY_FROM_C, /* no frame: OCaml was entered here from C */
    ROLE_FIBER_BASE,   /* no frame: a fiber begins here */
};

/* A frame descriptor. Its position, plus the plan's first_frame_id, names it on the wire. */
struct plan_frame {
    uint32_t return_address; /* the array is sorted by it */
    uint32_t site;           /* its position among the sites, plus 1; 0 if it is none */
    uint16_t frame_bytes;
    uint16_t allocated_words;
    uint8_t role;
};

enum plan_site_form {
    SITE_INLINE,           /* subtracts and compares in place */
    SITE_CALL,             /* calls a routine that does both */
    SITE_SUBTRACT_AND_CALL /* subtracts, then calls a routine that compares */
};

/* What sites of one kind call instead. It has no padding, so that two can be compared. */
struct plan_trampoline {
    uint32_t routine; /* that they call; 0 if they are inline */
    uint16_t words;   /* that it subtracts */
    uint16_t form;
};

/* An allocation point whose code was recognised. */
struct plan_site {
    uint32_t address;     /* of the bytes to patch; the array is sorted by it */
    uint32_t frame;       /* position among the frames */
    uint32_t first_block; /* position among the block lengths */
    uint16_t words;
    uint16_t trampoline; /* position among those */
    uint16_t loop;       /* position among those, plus 1; 0 if it is in none */
    uint8_t block_count;
    uint8_t patch_bytes;
};

/* A 32-bit displacement in moved code, to be aimed at `target` again from its new place. */
struct plan_fixup {
    uint32_t target;
    uint8_t at;
    uint8_t instruction_end;
};

/* Instructions that will run at another address than they were linked at. */
struct plan_code {
    uint8_t size_bytes, fixup_count;
    uint8_t bytes[LOOP_MAX_BYTES];
    struct plan_fixup fixups[12];
};

struct plan_loop {
    struct plan_code code;
    struct loop_map map;
};

/* How to divert a place in the runtime to the agent, and carry on from there. */
struct plan_detour {
    uint32_t address; /* 0 if the code cannot be diverted */
    uint8_t original[DETOUR_MAX_PATCH_BYTES];
    uint8_t is_call; /* the patch is a call one byte longer, in place of a call that ends there */
    uint8_t displaced_bytes;
    struct plan_code code; /* the displaced instructions, and a jump to the rest */
};

/* Only for the module that holds the runtime. Indexed by enum runtime_symbol. */
struct plan_runtime {
    uint32_t layout; /* row of the table of versions */
    uint32_t is_bytecode;
    uint32_t has_frame_pointers;
    uint32_t symbols[PLAN_MAX_SYMBOLS]; /* 0 if absent */
    struct plan_detour detours[PLAN_MAX_SYMBOLS];
};

struct plan {
    uint64_t size_bytes;
    uint64_t patched_copy_offset; /* of the pages of its code, patched, after all that; or 0 */
    uint32_t loaded_start, loaded_end;
    uint32_t code_start, code_end;
    uint32_t first_frame_id;
    uint32_t frame_count, site_count, trampoline_count, loop_count, block_count;
    struct plan_runtime runtime;
};

static inline const struct plan_frame *plan_frames(const struct plan *plan)
{
    return (const struct plan_frame *)(plan + 1);
}

/* The position of the first frame, and of the first site, that is not before a stretch of code. */
struct plan_stretch {
    uint32_t frame, site;
};

static inline const struct plan_stretch *plan_stretches(const struct plan *plan)
{
    return (const struct plan_stretch *)(plan_frames(plan) + plan->frame_count);
}

static inline uint32_t plan_stretch_count(const struct plan *plan)
{
    return plan->frame_count ? (plan->code_end - plan->code_start) / PLAN_STRETCH_BYTES + 1 : 0;
}

static inline const struct plan_site *plan_sites(const struct plan *plan)
{
    return (const struct plan_site *)(plan_stretches(plan) + plan_stretch_count(plan));
}

static inline uint32_t plan_patch_end(const struct plan_site *site)
{
    return site->address + site->patch_bytes;
}

static inline const struct plan_trampoline *plan_trampolines(const struct plan *plan)
{
    return (const struct plan_trampoline *)(plan_sites(plan) + plan->site_count);
}

static inline const struct plan_loop *plan_loops(const struct plan *plan)
{
    return (const struct plan_loop *)(plan_trampolines(plan) + plan->trampoline_count);
}

/* The words of each block of each site, by rising address. */
static inline const uint16_t *plan_block_words(const struct plan *plan)
{
    return (const uint16_t *)(plan_loops(plan) + plan->loop_count);
}

/* A module has a countdown for every few bytes of its code: a site uses the one where its patch
 * ends. After those each loop has an aligned pair: it stores 32 bits, since a narrower store
 * would halve its speed, and only the first of the two is read. */
static inline uint32_t countdown_of(uintptr_t patch_end, uintptr_t code_start)
{
    return (uint32_t)((patch_end - code_start) >> COUNTDOWN_SHIFT);
}

static inline uint32_t plan_loop_countdown(const struct plan *plan, size_t loop)
{
    return (countdown_of(plan->code_end, plan->code_start) | 1) + 1 + 2 * (uint32_t)loop;
}

static inline uint32_t plan_site_countdown(const struct plan *plan, const struct plan_site *site)
{
    return site->loop ? plan_loop_countdown(plan, site->loop - 1U)
                      : countdown_of(plan_patch_end(site), plan->code_start);
}

static inline uint32_t plan_countdown_count(const struct plan *plan)
{
    return plan->frame_count ? plan_loop_countdown(plan, plan->loop_count) : 0;
}

static inline size_t plan_code_pages_bytes(const struct plan *plan)
{
    return roundup(plan->code_end, PAGE_BYTES) - page_start(plan->code_start);
}
