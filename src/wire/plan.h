/* What the recorder works out about one executable or plugin, once, for every agent that loads it.
 * It travels as a sealed memfd: this header, then the arrays. Addresses are as linked. */
#pragma once

#include <stdint.h>

enum {
    PATCH_BYTES = 5,
    DETOUR_MAX_PATCH_BYTES = 6,
    PLAN_MAX_SYMBOLS = 96,
    PLAN_STRETCH_BYTES = 256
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

/* An allocation point whose code was recognised. */
struct plan_site {
    uint32_t address;     /* of the bytes to patch */
    uint32_t resume;      /* where the program goes on with the memory in hand */
    uint32_t collect;     /* where it goes if the minor heap is full */
    uint32_t frame;       /* position among the frames */
    uint32_t first_block; /* position among the block lengths */
    uint16_t words;
    uint8_t block_count;
    uint8_t form;
    uint8_t original[PATCH_BYTES];
};

/* A 32-bit displacement in moved code, to be aimed at `target` again from its new place. */
struct plan_fixup {
    uint32_t target;
    uint8_t at;
    uint8_t instruction_end;
};

/* How to divert a place in the runtime to the agent, and carry on from there. */
struct plan_detour {
    uint32_t address; /* 0 if the code cannot be diverted */
    uint8_t original[DETOUR_MAX_PATCH_BYTES];
    uint8_t is_call; /* the patch is a call one byte longer, in place of a call that ends there */
    uint8_t displaced_bytes;
    uint8_t code_bytes;
    uint8_t fixup_count;
    uint8_t code[48]; /* the displaced instructions, and a jump to the rest */
    struct plan_fixup fixups[4];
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
    uint32_t image_start, image_end;
    uint32_t code_start, code_end;
    uint32_t first_frame_id;
    uint32_t frame_count, site_count, block_count;
    struct plan_runtime runtime;
};

static inline const struct plan_frame *plan_frames(const struct plan *plan)
{
    return (const struct plan_frame *)(plan + 1);
}

/* For each stretch of the code, the position of the first frame that is not before it. */
static inline const uint32_t *plan_stretches(const struct plan *plan)
{
    return (const uint32_t *)(plan_frames(plan) + plan->frame_count);
}

static inline uint32_t plan_stretch_count(const struct plan *plan)
{
    return plan->frame_count ? (plan->code_end - plan->code_start) / PLAN_STRETCH_BYTES + 1 : 0;
}

static inline const struct plan_site *plan_sites(const struct plan *plan)
{
    return (const struct plan_site *)(plan_stretches(plan) + plan_stretch_count(plan));
}

/* The words of each block of each site, by rising address. */
static inline const uint16_t *plan_block_words(const struct plan *plan)
{
    return (const uint16_t *)(plan_sites(plan) + plan->site_count);
}
