/* Reads a live runtime from inside its process. Nothing here allocates, and all but
 * runtime_heap_size are plain loads. The caller holds the domain's lock. */
#pragma once

#include "runtime/layout.h"
#include "runtime/symbols.h"

struct caml_state; /* the runtime's domain state */

struct runtime {
    struct runtime_layout layout;
    void *symbols[SYMBOL_COUNT];   /* NULL if absent */
    ptrdiff_t thread_state_offset; /* 5.x: from the thread pointer to the domain state's pointer */
    bool is_bytecode;
    bool is_stripped; /* so any symbol may be absent that symbols/runtime_search.c does not find */
    uint8_t fiber_top_bytes; /* between a suspended fiber's saved sp and its first frame */
};

static inline struct caml_state **runtime_state_variable(const struct runtime *runtime,
                                                         char *thread)
{
    return (struct caml_state **)(runtime->layout.has_thread_local_state
                                      ? thread + runtime->thread_state_offset
                                      : runtime->symbols[SYMBOL_STATE]);
}

/* For the thread whose thread pointer is given. NULL before the runtime starts, and on 5.x for a
 * thread outside OCaml. */
static inline struct caml_state *runtime_state_of(const struct runtime *runtime, char *thread)
{
    return *runtime_state_variable(runtime, thread);
}

static inline struct caml_state *runtime_state(const struct runtime *runtime)
{
    return runtime_state_of(runtime, __builtin_thread_pointer());
}

/* A word of the domain state, named as in struct state_offsets. */
#define STATE_FIELD(runtime, caml, name)                                                           \
    (*(volatile uintptr_t *)((char *)(caml) + (runtime)->layout.state.name))

struct word_counts {
    uint64_t minor, direct, promoted;
};

/* The allocation pointer in the state is stale while OCaml code runs, and so is `minor`. */
struct word_counts runtime_word_counts(const struct runtime *runtime, struct caml_state *state);

/* The share of the minor heap that is free when the allocation pointer is at `address`. */
static inline double runtime_minor_room(const struct runtime *runtime, struct caml_state *state,
                                        uintptr_t address)
{
    uintptr_t start = STATE_FIELD(runtime, state, young_start),
              end = STATE_FIELD(runtime, state, young_end);
    return address > start && address <= end ? (double)(address - start) / (double)(end - start)
                                             : 0;
}

/* Grows with every major allocation, and is zeroed by each slice. */
const uintptr_t *runtime_recent_major_words(const struct runtime *runtime,
                                            struct caml_state *state);

/* Whether the runtime's own count of minor words equals ours, on a state made up for the purpose.
 * So the runtime need not have started; no other thread may be running it. */
bool runtime_passes_self_check(const struct runtime *runtime);

struct collection_counts {
    uint64_t minor, major_cycles, compactions;
};

struct collection_counts runtime_collections(const struct runtime *runtime,
                                             struct caml_state *state);

struct heap_size {
    uint64_t words, peak_words;
};

/* From what caml_compute_gc_stats fills in. The length leaves room for fields yet to be added. */
enum { HEAP_STATISTICS_WORDS = 48 };
struct heap_size heap_size_of_statistics(const struct runtime_layout *layout,
                                         const uint64_t *statistics);

/* On 5.x this takes the runtime's locks: never call it in the midst of a collection. */
struct heap_size runtime_heap_size(const struct runtime *runtime, struct caml_state *state);

/* s, o, O, a, i, M, m and n, as in OCAMLRUNPARAM; UINT64_MAX for one that the version lacks. */
void runtime_parameters(const struct runtime *runtime, struct caml_state *state, uint64_t out[8]);

/* 4.x: the major collector's phase. */
bool runtime_is_marking(const struct runtime *runtime);
bool runtime_is_sweeping(const struct runtime *runtime);

bool runtime_has_one_domain(const struct runtime *runtime);
