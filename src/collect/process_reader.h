/* Reads one running program, from its start or fork to its end or exec: what its domains share, and
 * the interval that is being made of that. */
#pragma once

#include "collect/domain_reader.h"
#include "collect/event_reader.h"
#include "collect/losses.h"

#include <sys/types.h>
#include <time.h>

/* What all the readers of a recording have in common. */
struct reader_context {
    struct stack_builder builder;
    struct losses losses;
    bool has_busy_ring; /* set by process_reader_drain */
    struct cpu_recording cpu;
    uint64_t event_names[MAX_EVENTS]; /* strings; 0 past the last */
    uint64_t origin_ns;               /* when the recording began, on the monotonic clock */
    void (*on_interval)(void *context, struct interval *interval);
    void *sink_context;
};

struct process_reader {
    uint64_t token; /* the agent's name for it */
    pid_t pid;
    int pidfd; /* or -1 */
    clockid_t cpu_clock;
    bool is_gone; /* even before it was heard from, so it has no clock */
    ino_t executable;
    uint64_t replaced_ns; /* when it was first seen to run another; else 0 */
    uint64_t heard_children;
    size_t process;               /* its row in the profile */
    const struct binary *runtime; /* NULL if it is not to be profiled */
    bool counts_lines;
    bool has_intervals;

    struct domain_reader **domains; /* stb_ds array */
    struct event_reader events;
    struct open_interval interval;
    uint64_t interval_start_ns;
    uint64_t cpu_before_ns;   /* of the process, before this program */
    uint64_t cpu_ceiling_ns;  /* of the process, when it became another program; else 0 */
    struct process_view seen; /* as far as it has gone into intervals */
    uint64_t seen_peak_bytes; /* of resident memory */
    uint64_t measured_cpu_ns; /* in pauses, finalisers and the agent */
};

struct process *process_reader_row(const struct reader_context *context,
                                   const struct process_reader *reader);

/* The program's file name, for messages. */
const char *process_reader_name(const struct reader_context *context,
                                const struct process_reader *reader);

void process_reader_add_domain(struct reader_context *context, struct process_reader *reader,
                               int memory, uint32_t number);

/* Profiles it no further. `reason` completes "Not profiled: ". */
void process_reader_give_up(struct reader_context *context, struct process_reader *reader,
                            const char *reason);

/* Empties its rings, which also tells the agent that the recorder is alive. */
void process_reader_drain(struct reader_context *context, struct process_reader *reader);

/* Delivers an interval up to now. */
void process_reader_end_interval(struct reader_context *context, struct process_reader *reader);

/* How many times it has begun to fork. */
uint64_t process_reader_forks(const struct process_reader *reader);

/* Delivers the last interval, and frees the reader. */
void process_reader_finish(struct reader_context *context, struct process_reader *reader);

/* Tells its agent to make no more system calls. */
void process_reader_dismiss(struct process_reader *reader);
