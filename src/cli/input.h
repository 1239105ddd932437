/* A profile that a command reads, and the file that it writes from it. */
#pragma once

#include "analysis/analysis.h"
#include "cli/command.h"

#include <stdio.h>

struct input {
    const char *path;
    struct profile profile;
    struct analysis analysis; /* of what the selection flags pick */
};

/* A NULL `path` is the default one. Fails if no process was profiled. `input` must not move; on
 * failure there is nothing to free. */
bool input_open(struct input *input, const char *path, const struct arguments *arguments,
                struct error *err);

/* input_open is these two. A profile may have a heap snapshot and no recording. */
bool input_open_any(struct input *input, const char *path, const struct arguments *arguments,
                    struct error *err);
bool input_require_recording(const struct input *input, struct error *err);

void input_close(struct input *input);

/* Fails, naming the file and how to record it, if the profile lacks the metric. */
bool input_require(const struct input *input, enum metric metric, struct error *err);

bool is_same_file(const char *path, const char *other_path);

/* Flushes `out`, and fails if anything written to it was lost. */
bool output_flush(FILE *out, const char *name, struct error *err);

/* Opens `path`, or standard output for "-". Returns NULL rather than overwrite one of `profiles`,
 * which ends with NULL. */
FILE *output_open(const char *path, const char *const *profiles, struct error *err);

/* Fails as output_flush does. */
bool output_close(FILE *out, const char *path, struct error *err);
