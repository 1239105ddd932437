/* OCaml packages name their modules for themselves: Lwt_io is in lwt, and Yojson in yojson. */
#pragma once

#include <stdbool.h>

enum { PACKAGE_NAME_BYTES = 64 };

/* The package that the outermost module of `function` would be named for: its first word, in lower
 * case. Returns false if there is none, or if `program`, a path, is named for it too, since that
 * program is then most likely part of the package. */
bool package_name_guess(char out[PACKAGE_NAME_BYTES], const char *function, const char *program);
