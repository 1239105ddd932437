/* What the runtime notes for the next minor collection: caml/minor_gc.h. */
#pragma once

#include "runtime/state.h"

enum minor_table_kind { MINOR_TABLE_REMEMBERED, MINOR_TABLE_EPHEMERONS, MINOR_TABLE_CUSTOM };

/* CAML_TABLE_STRUCT */
struct minor_table {
    char *base, *end, *threshold, *ptr, *limit;
    size_t size, reserve;
};

/* 5.x keeps the three side by side, and 4.x a pointer to each. */
static inline const struct minor_table *
minor_table_of(const struct runtime *runtime, struct caml_state *state, enum minor_table_kind kind)
{
    struct minor_table *const *first =
        (const void *)((char *)state + runtime->layout.state.remembered_set);
    return runtime->layout.has_domains ? *first + kind : first[kind];
}

static inline size_t minor_table_bytes(const struct minor_table *table)
{
    return table->base ? (size_t)(table->ptr - table->base) : 0;
}

/* It has asked for a collection. */
static inline bool minor_table_is_full(const struct minor_table *table)
{
    return table->base && table->ptr > table->threshold;
}
