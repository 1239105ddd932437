/* Profiles on disk. docs/profile-format.md describes the format. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

#include <stddef.h>

#define PROFILE_DEFAULT_PATH "gcblame.gcb"

/* Reads a profile into `out`, which the caller frees if this succeeds. A file that is cut or
 * damaged is read up to its last whole chunk, and gets a gap that says so; likewise if chunks are
 * missing or out of order. A repeated chunk is read once. Every index and enum in
 * the result is in range; the figures themselves are whatever the file says. */
bool profile_load(struct profile *out, const char *path, struct error *err);

/* The same, from memory. `name` is for messages. */
bool profile_parse(struct profile *out, const void *bytes, size_t size_bytes, const char *name,
                   struct error *err);

/* Appends to a profile while it is being recorded. */
struct profile_writer;

/* Checks that `path` can be written, and touches nothing there until the first append. */
struct profile_writer *profile_writer_open(const char *path, struct error *err);

/* Writes what `profile` has gained or changed since the last call, then `count` intervals.
 * Among hundreds of processes, a change to the row of one with no interval here may wait for a
 * later call, at most until the session is finished. */
bool profile_writer_append(struct profile_writer *writer, const struct profile *profile,
                           const struct interval *intervals, size_t count, struct error *err);

void profile_writer_close(struct profile_writer *writer);

/* Writes a whole profile. */
bool profile_save(const struct profile *profile, const char *path, struct error *err);
