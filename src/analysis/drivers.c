#include "analysis/drivers.h"

#include <math.h>
#include <stdbool.h>

/* A window has this many samples of its driver, unless the whole process has fewer. */
enum { WINDOW_MIN_SAMPLES = 64 };

/* Marking and sweeping take turns, so a price for major work needs a whole cycle: two ends. */
enum { WINDOW_MIN_CYCLE_ENDS = 2 };

static void add(struct driver_sum *sum, const struct driver_sum *part, double sign)
{
    sum->cost_ns += sign * part->cost_ns;
    sum->amount += sign * part->amount;
    sum->samples += sign * part->samples;
    sum->cycle_ends += sign * part->cycle_ends;
}

/* A compaction comes long after what swelled the heap, so that has one window. */
static bool can_set_price(const struct driver_sum *sum, enum driver driver)
{
    bool is_major = driver >= DRIVER_MAJOR_WORDS && driver <= DRIVER_MAJOR_OFF_HEAP_BYTES;
    return driver != DRIVER_SWELLING_WORDS && sum->samples >= WINDOW_MIN_SAMPLES &&
           (!is_major || sum->cycle_ends >= WINDOW_MIN_CYCLE_ENDS);
}

/* A window closes as soon as both it and what follows it can set a price. */
void drivers_set_prices(struct driver_sums *by_interval, size_t count, enum driver driver,
                        double payable_share)
{
    struct driver_sum later = {0};
    for (size_t i = 0; i < count; i++)
        add(&later, &by_interval[i].of[driver], 1);

    struct driver_sum window = {0};
    for (size_t first = 0, i = 0; i < count; i++) {
        add(&window, &by_interval[i].of[driver], 1);
        add(&later, &by_interval[i].of[driver], -1);
        if (i + 1 < count && !(can_set_price(&window, driver) && can_set_price(&later, driver)))
            continue;
        double cost_ns = fmax(window.cost_ns, 0) * payable_share;
        for (; first <= i; first++)
            by_interval[first].of[driver].price_ns =
                window.amount > 0 ? cost_ns / window.amount : 0;
        window = (struct driver_sum){0};
    }
}
