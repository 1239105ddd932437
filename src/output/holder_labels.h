/* The words for holders and what they hold, in every format. The caller frees each result. */
#pragma once

#include "analysis/holders.h"

/* "global", "stack", "c_root", "finaliser" or "shared". Not to be freed. */
const char *label_holder_kind(enum holder_kind kind);

/* "Cache, top level", "stack of Main.loop". */
char *label_root(const struct profile *profile, const struct root_name *root);

/* For a sentence: "Cache.table (cache.ml:1)", "stack of Main.loop (main.ml:17)". */
char *label_root_and_line(const struct profile *profile, const struct root_name *root);

/* Its roots from the `first` on: "A (a.ml:1), B (b.ml:2) and others". */
char *label_sharers(const struct profile *profile, const struct holder *holder, size_t first);

/* "array of 65,536", "18,200 closures of Audit.watch (audit.ml:3)". */
char *label_held(const struct profile *profile, const struct held *held);

/* The same, or "list of 6,650 Bigarrays". */
char *label_path_step(const struct profile *profile, const struct path_step *step);
