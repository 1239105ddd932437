/* Runs a program, or joins a running one, and turns what its agents count into intervals.
 * One recorder at a time, on one thread. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

#include <sys/types.h>

enum { RECORDER_DEFAULT_SAMPLE_WORDS = 30000, RECORDER_DEFAULT_CPU_HZ = 100 };

/* Between the names in a list of events. */
#define RECORDER_EVENT_SEPARATORS ", \t\r\n"

/* The commonest reason for a process not to be profiled. */
#define RECORDER_NOT_OCAML "not an OCaml program"

struct recorder_options {
    char *const *command; /* NULL-terminated; NULL to attach to `pid` */
    pid_t pid;
    uint64_t duration_ns; /* with `pid`: leave after this long; 0 for no limit */

    bool lines;            /* count words by site, and sample stacks and fates */
    uint64_t sample_words; /* 0 for the default */
    uint64_t seed;         /* of the sampler; 0 for a random one */
    uint64_t interval_ns;  /* 0: 50 ms at first, growing to 1 s as the recording gets older */
    bool is_lasting;       /* it is meant to go on for days, so early samples are worth no more */
    size_t max_stacks;     /* that are kept whole; 0 for the default */

    /* What cannot be had of these becomes a gap, and the rest is still recorded. */
    uint64_t cpu_hz;       /* with `lines`: samples per second of a thread's CPU time; 0 for none */
    const char *cpu_event; /* perf's name for what drives them instead; or NULL */
    const char *events;    /* perf's names for what to count by phase, with commas; or NULL */

    /* For a command that runs as an experiment instead of for the user. */
    char *const *environment; /* "NAME=value" to set or "NAME" to unset; NULL-terminated or NULL */
    const int *streams;       /* descriptors for its three standard streams; NULL to share ours */

    /* Receives each interval as it ends, and may keep it by copying it and zeroing the original.
     * The profile's tables already hold all that the interval refers to. */
    void (*on_interval)(void *context, struct interval *interval);
    void *context;
};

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

/* Whether the command has ended while processes that it started are still being recorded. */
bool recorder_awaits_background(const struct recorder *recorder);

/* Delivers the last intervals, leaves whatever still runs, and frees the recorder. */
struct recorder_result recorder_finish(struct recorder *recorder);
