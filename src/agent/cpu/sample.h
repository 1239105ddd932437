/* What the signal handler does with a sample: walks the stack, and sends it. */
#pragma once

#include "agent/cpu/threads.h"
#include "agent/stacks/unwinder.h"

#include <limits.h>
#include <sys/stat.h>

/* One thread's. Starts as zeros. */
struct cpu_workspace {
    char signal_stack[128 << 10]; /* the program's own handlers run on it too */

    /* The loaded files that the recorder has been told of. Set the first to NULL to forget them. */
    const struct domain *announced_to;
    struct announced_object {
        uintptr_t start, end, index;
    } announced[128];
    size_t announced_count;
    bool has_lost_object;
    struct stat file;
    char path[PATH_MAX];

    struct unwinder unwinder;
};

/* Async-signal-safe. */
void cpu_sample_take(struct watched_thread *thread, const ucontext_t *context, uint64_t weight);
