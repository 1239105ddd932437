/* Costs by stack as other tools want them: whole numbers, none negative, that add up to the totals
 * of the report. Each site's stacks are scaled to what the site was counted to allocate. */
#pragma once

#include "analysis/analysis.h"

struct stack_table_entry {
    uint64_t stack;   /* 0 for a remainder, which only `root` names */
    const char *root; /* an outermost frame that is not in the profile, or NULL */
};

/* stb_ds arrays. Every entry has a figure that is not 0. */
struct stack_table {
    struct stack_table_entry *entries;
    int64_t *figures; /* `metric_count` for each entry */
    size_t metric_count;
};

void stack_table_compute(struct stack_table *out, const struct analysis *analysis,
                         const enum metric *metrics, size_t metric_count);
void stack_table_free(struct stack_table *table);

static inline const int64_t *stack_table_figures(const struct stack_table *table,
                                                 const struct stack_table_entry *entry)
{
    return table->figures + (size_t)(entry - table->entries) * table->metric_count;
}
