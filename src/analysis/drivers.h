/* Each kind of collector work is caused by a driver, such as promoted words. Over a window of
 * intervals, the work's time divided by the driver's amount is a price. */
#pragma once

#include <stddef.h>

enum driver {
    DRIVER_MINOR_WORDS,
    DRIVER_PROMOTED_WORDS,
    /* From here on, those of the major collector. */
    DRIVER_MAJOR_WORDS,
    DRIVER_MAJOR_BLOCKS,
    DRIVER_MAJOR_OFF_HEAP_BYTES,
    DRIVER_SWELLING_WORDS, /* major words, as far as the heap grew for them */
    /* Last, since it also pays for promotion at those prices. */
    DRIVER_YOUNG_OFF_HEAP_BYTES,
    DRIVER_COUNT
};

/* What an interval, or a window of them, has of one driver. */
struct driver_sum {
    double cost_ns;
    double amount;
    double samples;
    double cycle_ends;
    double price_ns; /* for a unit of the amount: see drivers_set_prices */
};

struct driver_sums {
    struct driver_sum of[DRIVER_COUNT];
};

/* Only `payable_share` of the cost has anyone to pay for it. */
void drivers_set_prices(struct driver_sums *by_interval, size_t count, enum driver driver,
                        double payable_share);
