/* What the names in a profile mean. */
#pragma once

#include "profile/profile.h"

/* Whether `function` is `scope` or is defined inside it: "Index.add.(fun)" is within "Index" and
 * "Index.add". The scope may leave out "Stdlib.". */
bool name_is_within(const char *function, const char *scope);

/* The length of the module path that `function` begins with: 14 for "Stdlib.Hashtbl.add", and 0
 * for a C function. */
size_t name_module_length(const char *function);

/* "Hashtbl.add" for "Stdlib.Hashtbl.add"; points into `function`. */
const char *name_without_stdlib(const char *function);

/* What follows the last slash of `path`. */
const char *name_of_file(const char *path);

/* Whether one of `patterns`, an stb_ds array, matches. A pattern is a module or function, or a
 * shell wildcard for the function's name or the file's. */
bool frame_matches(const struct profile *profile, const struct frame *frame,
                   const char *const *patterns);

/* Whether the frame is not OCaml, is in the standard library, or matches. callers.h knows of
 * dependencies too. */
bool frame_is_library(const struct profile *profile, const struct frame *frame,
                      const char *const *patterns);
