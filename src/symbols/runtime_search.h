/* Tells a few of the runtime's functions and variables by what they do: the messages that they
 * print, the fields that they read, and who calls them. Each must be the only one that fits. */
#pragma once

#include "runtime/symbols.h"
#include "symbols/survey.h"

struct runtime_search {
    const struct survey *survey;
    const struct runtime_layout *layout; /* to try */
    uint64_t call_gc, entry_from_c;      /* addresses within those routines, by the frame tables */

    uint64_t found[SYMBOL_COUNT];
    int64_t state_offset; /* 5.x: from the thread pointer to the domain state's pointer */
};

/* Returns what it could not find, or NULL. */
const char *runtime_search(struct runtime_search *search);
