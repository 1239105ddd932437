/* How the recorder directs the agent in a program that it attaches to. With every thread stopped it
 * fills in the agent's mailbox, then has one thread call the agent's entry with a step. */
#pragma once

#include "wire/message.h"

#include <stdatomic.h>

#define MAILBOX_SYMBOL "gcblame_mailbox"
#define MAILBOX_ENTRY_SYMBOL "gcblame_take_step"

enum {
    MAILBOX_MAX_THREADS = 4096,
    MAILBOX_MAX_PLUGINS = 500,
    MAILBOX_STACK_BYTES = 256 << 10,
    MAILBOX_PARKING_BYTES = 160,
};

/* In all but the first, the other threads stay stopped, so the agent may take no lock. */
enum step { STEP_PREPARE, STEP_CHOOSE_BLOCKS, STEP_ACTIVATE, STEP_LEAVE };

enum step_outcome {
    OUTCOME_DONE,
    OUTCOME_FAILED,     /* a message to the recorder says why */
    OUTCOME_TAKEN,      /* another recorder is profiling the program */
    OUTCOME_LEFT_OVER,  /* one that has died did not get to STEP_LEAVE */
    OUTCOME_BAD_MOMENT, /* try again once the program has run on */
};

struct mailbox_thread {
    uint64_t thread_pointer;
    uint64_t allocation_pointer; /* 0 unless it is in native OCaml code */
    uint64_t block;              /* the one it has; after STEP_CHOOSE_BLOCKS, the one it needs */
};

struct mailbox_plugin {
    uint64_t address; /* anywhere in it */
    char path[sizeof((struct message *)0)->program];
};

struct mailbox {
    struct recorder_key recorder;

    /* If the recorder dies, the kernel sets all threads going. So before a step that changes code,
     * the recorder sets `is_holding`, sends the other threads to a loop that waits on that, and
     * sets `are_all_parked`. The agent changes nothing without the second, and clears both. */
    atomic_uint is_holding, are_all_parked;

    uint32_t thread_count, plugin_count;
    struct mailbox_thread threads[MAILBOX_MAX_THREADS]; /* the main thread is first */
    struct mailbox_plugin plugins[MAILBOX_MAX_PLUGINS];
    char parking[MAILBOX_MAX_THREADS][MAILBOX_PARKING_BYTES]; /* each thread's registers */
    _Alignas(64) char stack[MAILBOX_STACK_BYTES];
};
