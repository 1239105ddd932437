/* What the recorder works out about one executable or plugin, once, for every agent that loads it.
 * It travels as a sealed memfd: this header, then the arrays. Addresses are as linked. */
#pragma once

#include "arch/patching.h"
#include "base/macros.h"

#include <stddef.h>
#include <stdint.h>

/* Of the memfd, as /proc shows it. */
#define PLAN_FILE_NAME "gcblame-plan"

enum { PLAN_MAX_SYMBOLS = 128, PLAN_BUCKET_BYTES = 512 };

enum plan_frame_role {
    ROLE_CALL,
    ROLE_ALLOCATION,
    ROLE_POLL,
    ROLE_ENTRY_FROM_C, /* no frame: OCaml was entered here from C */
    ROLE_FIBER_BASE,   /* no frame: a fiber begins here */
};

/* A frame descriptor. Its position, plus the plan's first_frame_id, is its id on the wire. */
struct plan_frame {
    uint32_t return_address; /* the array is sorted by it */
    uint32_t site;           /* its position among the sites, plus 1; 0 if it is none */
    uint16_t frame_bytes;
    uint16_t allocated_words;
    uint8_t role;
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

/* Only for the module that holds the runtime. Indexed by enum runtime_symbol. */
struct plan_runtime {
    uint32_t layout; /* row of the table of versions */
    uint32_t is_bytecode;
    uint32_t has_frame_pointers;
    uint32_t is_stripped;               /* so it has few of the symbols: see symbols/stripped.h */
    uint32_t symbols[PLAN_MAX_SYMBOLS]; /* 0 if absent */
    struct entry_patch entry_patches[PLAN_MAX_SYMBOLS];
};

struct plan {
    uint64_t size_bytes;
    uint64_t patched_copy_offset; /* of the pages of its code, patched, after all that; or 0 */
    uint32_t page_bytes;
    uint32_t loaded_start, loaded_end;
    uint32_t code_start, code_end, data_start;
    uint32_t first_frame_id, frame_id_count;
    uint32_t is_sampled; /* so it has no sites, and has frames only for CPU samples */
    uint32_t frame_count, site_count, trampoline_count, loop_count, block_count;
    struct plan_runtime runtime;
};

static inline const struct plan_frame *plan_frames(const struct plan *plan)
{
    return (const struct plan_frame *)(plan + 1);
}

/* A plan with no frames names a descriptor by where it lies, as linked. */
static inline uint32_t plan_frame_id_at(const struct plan *plan, uintptr_t descriptor)
{
    return plan->first_frame_id + (uint32_t)((descriptor - plan->data_start) / sizeof descriptor);
}

static inline uintptr_t plan_descriptor_of(const struct plan *plan, uint32_t frame_id)
{
    return plan->data_start + (frame_id - plan->first_frame_id) * sizeof(uintptr_t);
}

/* The position of the first frame, and of the first site, that is not before a bucket of code. */
struct plan_bucket {
    uint32_t frame, site;
};

static inline const struct plan_bucket *plan_buckets(const struct plan *plan)
{
    return (const struct plan_bucket *)(plan_frames(plan) + plan->frame_count);
}

static inline uint32_t plan_bucket_count(const struct plan *plan)
{
    return plan->frame_count ? (plan->code_end - plan->code_start) / PLAN_BUCKET_BYTES + 1 : 0;
}

static inline const struct plan_site *plan_sites(const struct plan *plan)
{
    return (const struct plan_site *)(plan_buckets(plan) + plan_bucket_count(plan));
}

static inline uint32_t plan_patch_end(const struct plan_site *site)
{
    return site->address + site->patch_bytes;
}

static inline const struct trampoline *plan_trampolines(const struct plan *plan)
{
    return (const struct trampoline *)(plan_sites(plan) + plan->site_count);
}

static inline const struct moved_loop *plan_loops(const struct plan *plan)
{
    return (const struct moved_loop *)(plan_trampolines(plan) + plan->trampoline_count);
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
    return plan->site_count ? plan_loop_countdown(plan, plan->loop_count) : 0;
}

static inline uintptr_t plan_page_start(const struct plan *plan, uintptr_t address)
{
    return address - address % plan->page_bytes;
}

static inline size_t plan_code_pages_bytes(const struct plan *plan)
{
    return roundup(plan->code_end, plan->page_bytes) - plan_page_start(plan, plan->code_start);
}
