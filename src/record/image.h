/* One running program, from its start or fork to its end or exec: what its domains share, and the
 * interval that is being made of that. */
#pragma once

#include "record/domain_reader.h"
#include "record/event_reader.h"
#include "record/losses.h"

#include <sys/types.h>
#include <time.h>

/* What all the images of a recording have in common. */
struct image_context {
    struct stack_builder builder;
    struct losses losses;
    bool has_busy_ring; /* set by image_drain */
    struct cpu_recording cpu;
    uint64_t event_names[MAX_EVENTS]; /* strings; 0 past the last */
    uint64_t origin_ns;               /* when the recording began, on the monotonic clock */
    void (*on_interval)(void *context, struct interval *interval);
    void *sink_context;
};

struct image {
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
    uint64_t cpu_before_ns;   /* of the process, before this image */
    uint64_t cpu_ceiling_ns;  /* of the process, when it became another image; else 0 */
    struct process_view seen; /* as far as it has gone into intervals */
    uint64_t measured_cpu_ns; /* in pauses, finalisers and the agent */
};

struct process *image_process(const struct image_context *context, const struct image *image);

/* The program's file name, for messages. */
const char *image_name(const struct image_context *context, const struct image *image);

void image_add_domain(struct image_context *context, struct image *image, int memory,
                      uint32_t number);

/* Profiles it no further. `reason` completes "Not profiled: ". */
void image_give_up(struct image_context *context, struct image *image, const char *reason);

/* Empties its rings, which also tells the agent that the recorder is alive. */
void image_drain(struct image_context *context, struct image *image);

/* Delivers an interval up to now. */
void image_end_interval(struct image_context *context, struct image *image);

/* How many times it has begun to fork. */
uint64_t image_forks(const struct image *image);

/* Delivers the last interval, and frees the image. */
void image_finish(struct image_context *context, struct image *image);
