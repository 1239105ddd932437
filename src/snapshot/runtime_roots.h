/* Asks the runtime, in the copy, for the roots that only it can list. */
#pragma once

#include "ptrace/copy.h"
#include "snapshot/subject.h"

enum root_source { FROM_C, FROM_THREADS, FROM_MEMPROF, FROM_FINALISERS };

struct runtime_root {
    uint64_t slot, value;
    enum root_source source;
};

/* A thread's OCaml stack. */
struct stack_start {
    uint64_t fiber;  /* with fibers */
    uint64_t sp, pc; /* without */
    uint64_t saved_registers, local_roots;

    /* If not 0, the runtime's record of it may be stale, and its frames lie above this. */
    uint64_t thread_sp;
    bool is_stale;
};

/* stb_ds arrays. */
struct runtime_roots {
    uint64_t *domains;          /* the state of each */
    struct runtime_root *roots; /* those from C may include top-level values */
    struct stack_start *stacks;
    uint64_t major_heap_words, minor_heap_words;
};

/* `subject` is of the copy. Fails if the runtime was caught in the midst of a change. */
bool runtime_roots_gather(struct runtime_roots *out, struct process_copy *copy,
                          const struct subject *subject);
void runtime_roots_free(struct runtime_roots *roots);
