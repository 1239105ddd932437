/* What stat, record and run have in common: a recording, its file, and its totals. */
#pragma once

#include "cli/target.h"
#include "profile/file.h"
#include "record/snapshots.h"

/* Follows a recording as it goes: see watching.h. */
struct watcher {
    void (*take)(void *context, struct interval *interval); /* instead of `profile` */
    bool (*step)(void *context, struct recorder *recorder); /* instead of recorder_step */
    void *context;
};

struct recording {
    /* Set by the caller. */
    struct recorder_options options; /* but for on_interval and context */
    const char *path;                /* NULL to save nothing */
    bool keeps_intervals;            /* else `profile` gets only their totals, */
    bool shows_nothing;              /* or with this not even those */
    const struct watcher *watcher;   /* or NULL */
    bool takes_snapshots;            /* of the heap; not with a watcher */
    struct snapshots snapshots;      /* only its time and `keeps_graph` */

    struct profile profile;
    bool is_saved;

    struct profile_writer *writer; /* NULL after a failure */
    struct interval *pending;      /* stb_ds array: not yet written, or given to `profile` */
    uint64_t next_save_ns;
    bool has_write_failed;
    struct error write_error;
};

/* -o, for the commands that always save a profile. */
extern const struct flag recording_flags[];
const char *recording_path(const struct arguments *arguments);

/* --heap. */
extern const struct flag snapshot_flags[];

/* Why a recording that `takes_snapshots` has none. Returns false. */
bool recording_explain_no_snapshot(const struct recording *recording, struct error *err);

/* Names the saved file, and commands to try on it: `next` is NULL-terminated. */
void recording_say_saved(const struct recording *recording, const char *const *next);

/* Records the target that `arguments` name, and prints any error. Gives the status to exit with,
 * and returns whether there is a profile to show. The caller frees `profile` either way. */
bool recording_run(struct recording *recording, const struct arguments *arguments, int *status);
