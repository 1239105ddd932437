/* What --cpu and --events keep for each thread. A thread is taken on when it first enters OCaml,
 * allocates or collects. Without those flags none ever is. */
#pragma once

#include "agent/perf_events.h"

struct domain;
struct cpu_workspace;

struct watched_thread {
    atomic_bool is_taken;
    uint32_t session; /* see threads_start */
    struct domain *volatile domain;
    volatile int activity; /* enum gc_phase, CPU_IN_AGENT or CPU_IN_PROGRAM */

    struct counter counters[MAX_EVENTS];
    struct event_reading at_last_edge[MAX_EVENTS];

    /* For cpu.c. */
    _Atomic int timer; /* the kernel's name for it, plus 1; 0 for none */
    struct counter driver;
    uint64_t driver_count;
    struct cpu_workspace *workspace; /* left to the next thread */
    bool is_held;                    /* stopped while the program blocks the signal */
};

/* Begins what the settings ask for, in a new process or for a new recorder. */
void threads_start(void);

/* Stops every timer and closes every counter, from any thread. */
void threads_stop(void);

/* In the child, in place of both. */
void threads_restart_after_fork(void);

/* Call only if agent.watches_threads: whenever the calling thread enters OCaml or changes phase. */
void threads_note_activity(struct domain *domain, int activity);

/* The calling thread's, or NULL. Async-signal-safe. */
struct watched_thread *threads_current(void);

/* For each thread that is watched, or once was: for (t = NULL; (t = threads_after(t));) */
struct watched_thread *threads_after(struct watched_thread *previous);
