/* Costs by stack as other tools want them: whole numbers, none negative, that add up to the totals
 * of the report. Each site's stacks are scaled to what the site was counted to allocate. */
#pragma once

#include "analysis/analysis.h"

struct ledger_entry {
    uint64_t stack;   /* 0 for a remainder, which only `root` names */
    const char *root; /* an outermost frame that is not in the profile, or NULL */
};

/* stb_ds arrays. Every entry has a figure that is not 0. */
struct ledger {
    struct ledger_entry *entries;
    int64_t *figures; /* `metric_count` for each entry */
    size_t metric_count;
};

void ledger_compute(struct ledger *out, const struct analysis *analysis, const enum metric *metrics,
                    size_t metric_count);
void ledger_free(struct ledger *ledger);

static inline const int64_t *ledger_figures(const struct ledger *ledger,
                                            const struct ledger_entry *entry)
{
    return ledger->figures + (size_t)(entry - ledger->entries) * ledger->metric_count;
}
