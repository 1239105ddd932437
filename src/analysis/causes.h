/* Who pays for the GC time that is not about allocation: deep stacks, global roots, ephemerons. */
#pragma once

#include "analysis/cost.h"
#include "analysis/summary.h"

/* Those that can be put on a line. */
enum { PLACED_CAUSE_COUNT = CAUSE_EPHEMERONS + 1 };

/* The parts of one interval's minor and mark phases that are charged to causes. */
struct cause_shares {
    double of_minor, of_marking;
};

/* Of one process. */
struct cause_bill {
    double ns[PLACED_CAUSE_COUNT];
    double weight[PLACED_CAUSE_COUNT]; /* of all who pay; with none, the time is unblamed */
};

/* Tells which stacks run through Weak or Ephemeron. */
struct weak_stacks {
    const struct profile *profile;
    uint8_t *known; /* per frame */
};

void weak_stacks_init(struct weak_stacks *weak, const struct profile *profile);
void weak_stacks_free(struct weak_stacks *weak);

/* Whether that sample is a weak array or an ephemeron. Both are born in the major heap. */
bool sample_is_weak(struct weak_stacks *weak, const struct sample *sample);

/* A cause with too little time to matter is left to allocation. Fills in one share an interval. */
struct cause_bill causes_bill(struct cause_shares *shares, const struct interval *const *intervals,
                              size_t count, struct weak_stacks *weak);

/* Each adds to `cost`. */
void causes_charge_clue(struct cost *cost, const struct cause_bill *bill, const struct clue *clue);
void causes_charge_weak(struct cost *cost, const struct cause_bill *bill,
                        const struct sample *sample);
