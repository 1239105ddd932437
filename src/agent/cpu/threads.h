/* What --cpu and --events keep for each thread. */
#pragma once

#include "agent/cpu/perf_counters.h"
#include "agent/domain/domain.h"

enum { MAX_WATCHED_THREADS = 4096 };

struct cpu_workspace;

struct watched_thread {
    atomic_bool is_taken;
    uint32_t generation; /* see watch.c */
    struct domain *volatile domain;
    volatile int activity; /* enum gc_phase, CPU_IN_AGENT or CPU_IN_PROGRAM */

    struct perf_counter counters[MAX_EVENTS];
    struct event_value at_last_edge[MAX_EVENTS];

    /* For timers.c. */
    _Atomic int timer; /* the kernel's name for it, plus 1; 0 for none */
    struct perf_counter driver;
    uint64_t driver_count;
    struct cpu_workspace *workspace; /* left to the next thread */
    bool is_held;                    /* stopped while the program blocks the signal */
};

/* First. Returns false if there is no memory. */
bool threads_prepare(void);

/* NULL at the limit. */
struct watched_thread *threads_take_slot(void);

void threads_set_current(struct watched_thread *thread);

/* The calling thread's, or NULL. Async-signal-safe. */
struct watched_thread *threads_current(void);

/* For each thread that is watched, or once was: for (t = NULL; (t = threads_after(t));) */
struct watched_thread *threads_after(struct watched_thread *previous);
