/* Stops the threads of a running process with ptrace, and borrows one. Whenever gcblame dies, the
 * process goes on as if nothing had happened. It is traced only while it is stopped. */
#pragma once

#include "arch/tracing.h"
#include "ptrace/address_space.h"

struct traced_thread {
    pid_t id; /* 0 once it has ended or been released */
    bool is_stopped;
    bool is_unfit; /* for the caller to set: see tracee_nudge */
    bool is_in_ocaml;
    bool was_diverted; /* see stopped_return_to_wait */
    struct thread_registers registers;
    uint64_t signal_mask;
};

struct tracee {
    struct address_space space;
    struct traced_thread *threads; /* stb_ds array; the main thread is first */
    uint64_t slack;                /* where the code of remote calls goes: see tracee_slack_bytes */
    int failure; /* an errno: why the last stop or remote call failed; 0 after a remote call */

    pid_t child; /* during tracee_fork, as soon as there is one */

    /* Called while a remote call is under way. */
    void (*serve)(void *context);
    void *context;
};

size_t tracee_slack_bytes(void);

/* Stops every thread that is not stopped. Fails with ESRCH if the process is gone, ETIMEDOUT if a
 * thread is slow to stop, or as ptrace does. Call tracee_release either way. */
bool tracee_stop(struct tracee *tracee);

/* Lets the unfit threads run for a moment, and stops them again. */
bool tracee_nudge(struct tracee *tracee);

/* Lets go of every thread but `kept`, which may be NULL and stays valid. */
void tracee_release(struct tracee *tracee, const struct traced_thread *kept);

/* Whether the thread is in a remote call for a recorder that has died. */
bool tracee_is_in_remote_call(const struct tracee *tracee, const struct traced_thread *thread);

/* Makes the thread's `registers` take effect. */
bool tracee_commit(const struct traced_thread *thread);

/* Remote calls. The thread is as before afterwards, even if the function faults: that is EFAULT. */
bool tracee_system_call(struct tracee *tracee, struct traced_thread *thread, long number,
                        const uint64_t arguments[6], uint64_t *result);

/* See remote_begin_fork. The child is traced from its start, and so is any of its own; `serve` must
 * see an orphan's parent to its end. */
bool tracee_fork(struct tracee *tracee, struct traced_thread *thread, bool is_orphan,
                 uint64_t *result);

struct remote_call {
    uint64_t function, arguments[2], stack_end;

    /* To keep the other threads waiting even if gcblame dies; else 0. See struct attach_request. */
    uint64_t is_holding, are_all_parked, parking;
};

bool tracee_call(struct tracee *tracee, struct traced_thread *thread,
                 const struct remote_call *call, uint64_t *result);
