/* Keeps up with the programs that agents report from: their starts, forks, execs and ends. */
#pragma once

#include "collect/process_reader.h"
#include "record/listener.h"

enum { PROFILE_MAX_PROCESSES = 100000, PROFILE_MAX_OTHER_PROCESSES = 20000 };

struct processes {
    struct reader_context context;
    struct binaries binaries;
    struct reply settings;
    void (*on_exit)(void *context, pid_t pid, size_t process,
                    uint64_t exit_ns); /* as in recorder_options */
    int poller;         /* not owned; is given each process's pidfd, with its pid as data */
    pid_t launched_pid; /* or attached to */
    bool is_attached;
    uint64_t others_heard;           /* that are not OCaml */
    struct process_reader **readers; /* stb_ds array: those that have not ended */

    /* A child may be heard from only after its parent has ended. */
    struct ended_parent {
        uint64_t token;
        size_t process;
        const struct binary *runtime;
        bool counts_lines;
        uint64_t unheard_children, end_ns;
    } * ended_parents;
};

/* For listener_serve; `context` is a struct processes. */
void processes_handle(void *context, const struct received *received);

/* The reader of the running process with this pid, or NULL. */
struct process_reader *processes_find(const struct processes *processes, pid_t pid);

void processes_end(struct processes *processes, struct process_reader *reader);

/* Ends those that were gone by the time they were heard from. Call after listener_serve. */
void processes_end_vanished(struct processes *processes);

/* Ends those that have become a program without an agent, which would be waited for in vain. */
void processes_end_replaced(struct processes *processes);

/* Whether a profiled program still runs, or has just been forked. */
bool processes_are_running(struct processes *processes);

/* Adds a row for a launched program that never reported. */
struct process *processes_add_silent(struct processes *processes, const char *program,
                                     const char *reason);

void processes_free(struct processes *processes);
