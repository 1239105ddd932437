/* Takes heap snapshots, of a process by itself or within a recording, and makes intervals of them.
 */
#pragma once

#include "heap/graph.h"
#include "heap/progress.h"
#include "record/recorder.h"

enum snapshot_time {
    AT_PEAK, /* whenever memory has grown, and at the exit */
    AT_EXIT,
    AT_GIVEN,     /* `at_ns` after the start */
    AT_BOTH_ENDS, /* of the recording of a running program */
};

/* Starts as all zeros, but for what the caller sets. */
struct snapshots {
    /* Set by the caller. */
    struct profile *profile;
    enum snapshot_time time;
    uint64_t at_ns;
    bool keeps_graph;
    struct progress progress; /* not called while a launched program runs */
    void (*on_interval)(void *context, struct interval *interval); /* as in recorder_options */
    void *context;

    size_t count;
    struct error failure;    /* the last; empty if there was none */
    struct heap_graph graph; /* of the snapshot that a report shows; empty if not kept */

    struct recorder *recorder;
    struct waiting_capture *waiting; /* stb_ds array */
    uint64_t origin_ns, last_ns, shown_bytes;
    uint64_t last_resident_bytes;           /* the most at any capture */
    uint64_t polled_bytes, polled_since_ns; /* a level that resident memory has kept */
    size_t last_process;
    bool has_tried, is_over;
};

/* Without a recording: adds the process to the profile at the first call. */
bool snapshots_take_now(struct snapshots *snapshots, pid_t pid, struct error *err);

/* Stands in for recorder_step, and may read a snapshot meanwhile. */
bool snapshots_step(struct snapshots *snapshots, struct recorder *recorder);

/* For recorder_options.on_exit. */
void snapshots_hear_exit(struct snapshots *snapshots, pid_t pid, size_t process, uint64_t exit_ns);

/* Reads those that are left, after the recorder has finished. */
void snapshots_finish(struct snapshots *snapshots);
