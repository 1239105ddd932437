/* The blame model: see docs/blame.md. Each kind of collector work is caused by a driver, such as
 * promoted words. Over a window of intervals, the work's time divided by the driver's amount is a
 * price, and a sample pays that price for its own amount. */
#pragma once

#include "analysis/strata.h"

enum driver {
    DRIVER_MINOR_WORDS,
    DRIVER_PROMOTED_WORDS,
    DRIVER_YOUNG_OFF_HEAP_BYTES,
    /* From here on, those of the major collector. */
    DRIVER_MAJOR_WORDS,
    DRIVER_MAJOR_BLOCKS,
    DRIVER_MAJOR_OFF_HEAP_BYTES,
    DRIVER_COUNT
};

/* What holds in one interval. */
struct prices {
    double ns_per_unit[DRIVER_COUNT];
    double copying_share; /* of minor collection time; the rest is spent on roots */
    double owed_share;    /* of forced marking and sweeping: words would have paced it anyway */
    double custom_minor_max_bytes; /* off-heap memory past this weighs on the major heap at once */
};

/* One for each of `intervals`, which are grouped by process. The caller frees the result. */
struct prices *blame_prices(const struct profile *profile, const struct interval *const *intervals,
                            const struct strata *strata);

double blame_sample_ns(const struct prices *prices, const struct sample *sample,
                       struct sample_estimate estimate);

/* What the stack that was running is itself to blame for: 0 unless it forced the collection. */
double blame_trigger_ns(const struct prices *prices, const struct trigger *trigger);

/* What an interval, or a window of them, has of one driver. */
struct driver_sum {
    double cost_ns;
    double amount;
    double samples;
    double cycle_ends;
};

struct driver_sums {
    struct driver_sum of[DRIVER_COUNT];
};

/* These are for the HTML page, which sets prices for any range: see web/src/prices.ts. */

void blame_book(struct driver_sums *drivers, const struct prices *prices,
                const struct interval *interval, const struct strata *strata);

void blame_amounts(double amounts[DRIVER_COUNT], const struct prices *prices,
                   const struct sample *sample, struct sample_estimate estimate);

/* The samples and the cycle ends that a window needs to set a price. */
struct driver_sum blame_window_needs(enum driver driver);
