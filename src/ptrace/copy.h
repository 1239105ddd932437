/* A forked copy of a process, stopped, for gcblame to read and to run code in.
 *
 * The original does not notice it: it gets no signal, its `wait` does not see the copy, no handler
 * of pthread_atfork runs, and the copy keeps none of its descriptors and cannot write to the memory
 * that it shares with others. The copy is the first thing that the kernel kills for want of memory,
 * and it ends when gcblame does. */
#pragma once

#include "arch/copying.h"
#include "ptrace/mappings.h"
#include "ptrace/tracee.h"

struct copied_thread {
    struct thread_registers registers;
    elf_fpregset_t floats; /* if it is in OCaml */
    bool is_in_ocaml;
};

struct process_copy {
    struct address_space space;    /* without files; its pid is 0 once it has been reaped */
    struct copied_thread *threads; /* stb_ds array: those of the original, none of which it has */
    struct mapping *mappings;      /* stb_ds array: the original's */
    uint64_t code, scratch;

    /* If the original reaps orphans, the copy is its own child, which it must be made to wait for:
     * this is its pid there. Otherwise 0. */
    uint64_t pid_to_reap;
    bool is_running;
};

/* All threads are stopped, and can be released as soon as this returns. On failure
 * `tracee->failure` is set, or it is 0 and `err` is. copy_end applies either way. */
bool copy_fork(struct process_copy *out, struct tracee *tracee, struct traced_thread *thread,
               struct error *err);

/* Before any of the following. Each fails only if the copy has been killed, or as it says. */
bool copy_prepare(struct process_copy *copy);

bool copy_is_alive(const struct process_copy *copy);
void copy_end(struct process_copy *copy);

/* Memory for the caller's arguments and results, and for the notes of arch/copying.h. */
enum { COPY_BUFFER_BYTES = 64 << 10, COPY_NOTES_BYTES = 512 << 20 };
uint64_t copy_buffer(const struct process_copy *copy);

bool copy_patch(const struct process_copy *copy, uint64_t address, struct copied_patch patch);

/* Calls a function as that thread. Fails if it faults, waits for anything, or takes seconds. */
bool copy_call(struct process_copy *copy, const struct copied_thread *thread, uint64_t function,
               const uint64_t arguments[6], uint64_t *result);

/* The words that were noted since the last time: an stb_ds array. */
uint64_t *copy_take_notes(struct process_copy *copy);

/* Lets a thread of the original go on in the copy, whose system calls all fail, up to a trap. Fails
 * if it comes to none in a fraction of a second. Updates its registers either way. */
bool copy_run_thread(struct process_copy *copy, struct copied_thread *thread);

/* Has the copy drop some pages, and does not wait for that. No other code can run in it afterwards.
 * `ranges` are addresses and lengths, and fit the buffer with room for one more. */
bool copy_release(struct process_copy *copy, const uint64_t (*ranges)[2], size_t count);
