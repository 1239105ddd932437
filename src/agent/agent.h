/* The agent is a guest in the user's process. It never exits it, prints, raises a signal, changes
 * errno, calls malloc once the program runs, or allocates on the OCaml heap. When it cannot go on
 * it tells the recorder why and stands down. */
#pragma once

#include "runtime/state.h"
#include "wire/message.h"

#include <stdatomic.h>

/* Reading a variable of this kind never allocates, even after dlopen. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

struct agent {
    /* While false, every hook and wrapper only passes control on. */
    atomic_bool is_active;
    bool counts_lines;
    uint32_t generation;         /* of the domains' shared memory; see domains_let_go */
    bool has_come_late;          /* to a program that was running already */
    atomic_bool watches_threads; /* for CPU samples or events */
    struct runtime runtime;
    struct reply settings;

    struct recorder_key recorder;
    uint64_t image; /* see struct message */
    char **arguments;
};

extern struct agent agent;

/* Introduces the program to the recorder and builds all that profiling needs, changing none of the
 * program's code. Returns false, having given the recorder the reason, if it cannot be profiled. */
bool agent_prepare(const struct recorder_key *recorder);

/* Patches the program. No other thread may be running OCaml code or the runtime. */
bool agent_activate(void);

/* Stops measuring, at any moment. Allocation sites are restored at the next safe point. */
void agent_stand_down(void);

/* Publishes this thread's domain for what may be the last time: before exit or exec. */
void agent_publish_last(void);
