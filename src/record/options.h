/* What a recording is to be of. */
#pragma once

#include "profile/profile.h"

#include <sys/types.h>

enum { RECORDER_DEFAULT_SAMPLE_WORDS = 30000, RECORDER_DEFAULT_CPU_HZ = 100 };

/* Between the names in a list of events. */
#define RECORDER_EVENT_SEPARATORS ", \t\r\n"

/* The download keeps the user's LD_PRELOAD here, away from its own C library and for the program.
 */
#define RECORDER_HELD_PRELOAD "GCBLAME_HELD_PRELOAD"

/* The commonest reason for a process not to be profiled. */
#define RECORDER_NOT_OCAML "not an OCaml program"

struct recorder_options {
    char *const *command; /* NULL-terminated; NULL to attach to `pid` */
    pid_t pid;
    uint64_t duration_ns; /* with `pid`: leave after this long; 0 for no limit */

    bool lines;      /* count words by site, and sample stacks and fates */
    bool is_sampled; /* with `lines`: estimate minor words instead, where the runtime allows */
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

    /* If not NULL, each process that is profiled waits at its exit until this returns. `process` is
     * its row, and `exit_ns` when it began to wait, on the monotonic clock. */
    void (*on_exit)(void *context, pid_t pid, size_t process, uint64_t exit_ns);
    void *context;
};
