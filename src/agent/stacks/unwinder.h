/* Walks the stack of a thread from wherever a signal found it: OCaml frames by their descriptors,
 * all others by .eh_frame. It trusts no pointer, and reads none of the runtime's state, which may
 * be stale or another thread's. Async-signal-safe. */
#pragma once

#include "agent/stacks/stacks.h"
#include "unwind/cfi.h"
#include "wire/cpu.h"

/* One thread's. Starts as zeros. */
struct unwinder {
    /* Called for the file of each item that is an address. */
    void (*on_object)(void *context, const struct host_code *code);
    void *context;

    /* The last walk. */
    uint32_t count;
    bool is_cut;
    bool is_in_agent; /* the items are then those of the code that the agent was working for */

    struct peek peek;
    struct native_frame frame;
    bool is_at_any_instruction; /* so that its pc could match a descriptor by chance */
    struct cfi_scratch scratch;
    const struct hidden_parent *hidden;
    uint32_t program_count; /* the items up to the outermost that is surely not the agent's */
    struct frame_summary cache[1 << 11];
    uint64_t items[CPU_MAX_FRAMES]; /* as in struct cpu_sample_record */
};

void unwind(struct unwinder *unwinder, const ucontext_t *context);
