/* Costs added up by place in the source. */
#pragma once

#include "analysis/analysis.h"

enum grouping {
    GROUP_BY_CALLER,   /* the innermost line outside the library, or else the innermost line */
    GROUP_BY_LINE,     /* the innermost line: one group per file, line and function */
    GROUP_BY_FUNCTION, /* these three have totals */
    GROUP_BY_MODULE,
    GROUP_BY_CALLING_FUNCTION, /* the function of the line that GROUP_BY_CALLER picks */
};

/* Strings are the profile's, but a module's name is the groups' own. */
struct group {
    const char *name; /* of the function or the module */
    const char *file; /* NULL if unknown, and for a module */
    uint64_t line;    /* for a function, the first that the profile knows of */
    uint64_t column;  /* the leftmost on that line */
    enum frame_kind kind;
    bool is_library;
    /* By caller: the library function, called from this line, that costs most; NULL if the line's
     * own allocation costs more. */
    const char *via;

    /* Words and off-heap bytes are exact here, unless their variance says otherwise: that takes a
     * library callee, a focus on a function, or sampled mode. */
    struct cost self;
    /* With callees, counting recursion once: always an estimate, since a callee that no sample met
     * is missed. For a line, the same as `self`. */
    struct cost total;
};

struct groups {
    struct group *rows; /* stb_ds array of those that have any cost, in no order */
    char **names;       /* private */
};

void groups_compute(struct groups *out, const struct analysis *analysis, enum grouping grouping);
void groups_free(struct groups *groups);

/* Largest first; ties go by words, then by name and place. */
void groups_sort(struct groups *groups, enum metric metric, bool by_total);

/* The function or module with exactly this name, or NULL. */
const struct group *groups_find(const struct groups *groups, const char *name);
