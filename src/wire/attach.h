/* How the recorder directs the agent in a program that it attaches to. With every thread stopped it
 * fills in the agent's struct attach_request, then has one thread call the agent's entry with a
 * step. */
#pragma once

#include "arch/arch.h"
#include "wire/filters.h"
#include "wire/message.h"

#include <stdatomic.h>

/* A pointer. The first recorder to attach maps what it points to, so others do not pay for it. */
#define ATTACH_REQUEST_SYMBOL "gcblame_attach_request"
#define ATTACH_ENTRY_SYMBOL "gcblame_take_step"

enum {
    ATTACH_MAX_THREADS = 4096,
    ATTACH_MAX_PLUGINS = 500,
    ATTACH_STACK_BYTES = 256 << 10,
};

/* Only a hint. As all the agent's memory, it lies far from the program's. */
#define ATTACH_REQUEST_ADDRESS 0x2ff000000000

/* The first is all there is to a static program that gcblame starts, and comes just before its main
 * function. After the second, the other threads stay stopped, so the agent may take no lock. */
enum step { STEP_START, STEP_PREPARE, STEP_CHOOSE_STUB_STATES, STEP_ACTIVATE, STEP_LEAVE };

enum step_outcome {
    OUTCOME_DONE,
    OUTCOME_FAILED,     /* a message to the recorder says why */
    OUTCOME_TAKEN,      /* another recorder is profiling the program */
    OUTCOME_LEFT_OVER,  /* one that has died did not get to STEP_LEAVE */
    OUTCOME_BAD_MOMENT, /* try again once the program has run on */
};

struct attach_thread {
    uint64_t thread_pointer;
    uint64_t allocation_pointer; /* 0 unless it is in native OCaml code */
    uint64_t stub_state; /* the one it has; after STEP_CHOOSE_STUB_STATES, the one it needs */
};

struct attach_plugin {
    uint64_t address; /* anywhere in it */
    char path[sizeof((struct message *)0)->program];
};

struct attach_request {
    struct recorder_key recorder;
    struct filters filters; /* those that the recorder does not have itself */

    /* If the recorder dies, the kernel sets all threads going. So before a step that changes code,
     * the recorder sets `is_holding`, sends the other threads to a loop that waits on that, and
     * sets `are_all_parked`. The agent changes nothing without the second, and clears both. */
    atomic_uint is_holding, are_all_parked;

    uint32_t thread_count, plugin_count;
    struct attach_thread threads[ATTACH_MAX_THREADS]; /* the main thread is first */
    struct attach_plugin plugins[ATTACH_MAX_PLUGINS];
    struct saved_thread parking[ATTACH_MAX_THREADS];
    _Alignas(64) char stack[ATTACH_STACK_BYTES];
};
