/* Finds the source files that a profile names, and splits them into lines. */
#pragma once

#include "base/error.h"
#include "profile/rows.h"

enum { SOURCE_MAX_BYTES = 16 << 20 };

/* The folders of --source-root. Starts as all zeros. */
struct source_roots {
    char **paths; /* stb_ds array: absolute, without links */
};

bool source_roots_add(struct source_roots *roots, const char *path, struct error *err);
void source_roots_free(struct source_roots *roots);

/* The real path of the file that a profile calls `name`, for the caller to free; or NULL. It is a
 * regular file inside a root and in no hidden folder there, whatever `..` or links `name` leads
 * through. Understands dune's /workspace_root and _build/CONTEXT, finds generated files under
 * _build/default, and matches the end of an absolute path from another machine.
 *
 * The standard library's files have bare names, so its list.ml would be taken for the user's: leave
 * out the frames that frame_is_library accepts with no patterns. */
char *source_roots_find(const struct source_roots *roots, const char *name);

struct source_file {
    /* stb_ds array: line N is at N - 1, counted as OCaml does. Each is printable UTF-8 with no line
     * ending: tabs are expanded, and bytes that are not UTF-8 are read as Latin-1. */
    char **lines;
    double saved_unix_ns;
};

/* Fails past SOURCE_MAX_BYTES. On failure there is nothing to free. */
bool source_file_read(struct source_file *out, const char *path, struct error *err);
void source_file_free(struct source_file *file);

/* Why the file may not be the one that was built, as a sentence; or NULL. */
const char *source_file_warning(const struct source_file *file, const struct session *session,
                                bool has_lines_past_the_end);
