/* What the default view hides by folding dependencies, and what it could fold further. */
#pragma once

#include "analysis/groups.h"

/* The dependencies that some cost was taken from, by their outermost modules, most words first: an
 * stb_ds array of strings, each for the caller to free. */
char **folded_dependencies(const struct analysis *analysis);

struct helper_caller {
    uint64_t frame; /* one of the calling line's */
    double share;   /* of the helper's cost */
};

/* A function of the user's own that allocates for others, as a map or a visitor does. */
struct helper {
    char *name;
    struct helper_caller *callers; /* stb_ds array, largest first */
};

/* Those among the functions of the first rows by caller, ranked by `metric`. */
struct helper *helpers_find(const struct analysis *analysis, enum metric metric);
void helpers_free(struct helper *helpers);
