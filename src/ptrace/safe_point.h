/* Stops a running program at a moment when the agent can be loaded, or its code changed.
 *
 * A thread is at a safe point in OCaml code, between two allocations, or waiting in a system call.
 * There it holds no lock of the C library, the runtime's counters add up (but see
 * totals_begin_promotion), and no patch changes the instruction that it is in. Other threads are
 * let run on until they get to one. */
#pragma once

#include "ptrace/tracee.h"
#include "wire/plan.h"

struct safe_point_search {
    struct tracee *tracee;
    const struct plan *plan; /* of the file that holds the runtime */
    uint64_t bias;
    bool needs_all_threads;  /* else one to borrow is enough */
    bool borrows_for_kernel; /* only: so any thread will do, whatever locks it holds */
};

struct safe_point {
    struct traced_thread *borrowable;
    bool has_thread_in_c; /* one that stayed in the program's own C code for so long was accepted */
    uint64_t stop_ns;     /* when this stop began */
};

/* On success all threads are stopped, and `is_in_ocaml` is set in each. Otherwise none is, and
 * `tracee->failure` is as for tracee_stop, or EBUSY if no safe point came. */
bool safe_point_reach(const struct safe_point_search *search, struct safe_point *out);
