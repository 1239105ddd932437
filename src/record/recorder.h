/* Runs a program, or joins a running one, and turns what its agents count into intervals.
 * One recorder at a time, on one thread. */
#pragma once

#include "base/error.h"
#include "record/options.h"

struct recorder_result {
    int exit_status;   /* the command's, as a shell reports it; 0 after attaching */
    int signal_heard;  /* the last of SIGINT, SIGTERM, SIGHUP or SIGQUIT sent to gcblame; else 0 */
    bool has_profiled; /* at least one process */
    uint64_t tree_cpu_ns;         /* of the command and all the children it waited for */
    uint64_t peak_resident_bytes; /* of the largest of those */
};

struct recorder;

/* Fills in `profile`, which must outlive the recorder, except for its intervals.
 * On failure returns NULL, with `*failure_status` 125, 126 or 127 as `env` would exit. */
struct recorder *recorder_start(const struct recorder_options *options, struct profile *profile,
                                int *failure_status, struct error *err);

/* Does the pending work, waiting for some at most `timeout_ms`, or -1 for no limit.
 * Returns false once the recording is over: the command and every profiled process have ended,
 * the duration is up, or a signal asked to stop while there was no command to pass it to. */
bool recorder_step(struct recorder *recorder, int timeout_ms);

/* Readable whenever recorder_step has work, for a caller with an event loop of its own. */
int recorder_descriptor(const struct recorder *recorder);

/* Ends every process's interval now. */
void recorder_flush(struct recorder *recorder);

/* When the recording began, on the monotonic clock. */
uint64_t recorder_origin_ns(const struct recorder *recorder);

struct recorded_process {
    pid_t pid;
    size_t process; /* its row in the profile */
};

/* Those that are being profiled: an stb_ds array. */
struct recorded_process *recorder_running(const struct recorder *recorder);

/* Whether the command has ended while processes that it started are still being recorded. */
bool recorder_awaits_background(const struct recorder *recorder);

/* Delivers the last intervals, leaves whatever still runs, and frees the recorder. */
struct recorder_result recorder_finish(struct recorder *recorder);

/* Whether this CPU has the exact mode. */
bool recorder_counts_exactly(void);
