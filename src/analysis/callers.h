/* Finds where a stack leaves the user's code for the standard library, a dependency or C. */
#pragma once

#include "analysis/selection.h"

struct callers {
    const struct profile *profile;
    bool *is_library;      /* per frame */
    uint32_t *known_entry; /* per library stack: its outermost frame before the user's, or 0 */
};

struct caller {
    uint64_t stack; /* the innermost that is the user's; if none is, the one asked about */
    uint64_t via;   /* the stack of the library function that it called; else 0 */
};

void callers_init(struct callers *callers, const struct profile *profile,
                  const struct selection *selection);
void callers_free(struct callers *callers);

/* All calls together take time linear in the number of stacks. */
struct caller callers_find(struct callers *callers, uint64_t stack);
