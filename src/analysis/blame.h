/* The blame model: see docs/blame.md. A sample pays the price of each driver for its own amount. */
#pragma once

#include "analysis/causes.h"
#include "analysis/strata.h"

/* Marking, and the part of sweeping that steps over live blocks, by what set it going. */
struct cycle_work {
    double word_paced_ns, off_heap_paced_ns, explicit_ns;
    /* The parts of the last two that words would have paced anyway. */
    double off_heap_owed_ns, explicit_owed_ns;
    /* Besides: the freeing of dead blocks that explicit collections are charged with. */
    double explicit_freeing_ns;
};

struct blame;

/* For `intervals`, which are grouped by process. It borrows all three. */
struct blame *blame_compute(const struct profile *profile, const struct interval *const *intervals,
                            const struct strata *strata);
void blame_free(struct blame *blame);

/* Each adds the blame of a row of the interval at `position` to `cost`. */
void blame_sample(struct cost *cost, struct blame *blame, size_t position,
                  const struct sample *sample);
void blame_clue(struct cost *cost, const struct blame *blame, size_t position,
                const struct clue *clue);

/* The stack that was running is to blame only if it forced the collection. */
void blame_trigger(struct cost *cost, const struct blame *blame, size_t position,
                   const struct trigger *trigger);

struct cycle_work blame_cycle_work(const struct blame *blame);
