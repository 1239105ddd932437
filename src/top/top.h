/* `gcblame top`: the last few seconds of a program, on the terminal of the standard streams. */
#pragma once

#include "base/error.h"
#include "monitor/monitor.h"

struct top;

/* Checks the terminal, and leaves it as it is. `folding` is as for history_analyse, and is
 * borrowed. `monitor` need not be ready until top_show. */
struct top *top_open(const struct monitor *monitor, uint64_t period_ns,
                     const struct selection *folding, struct error *err);

/* Takes over the screen, and gives it back. */
void top_show(struct top *top);
void top_hide(struct top *top);

/* Keeps the interval, and zeroes the original. */
void top_take(struct top *top, struct interval *interval);

/* Call it once a period. */
void top_tick(struct top *top);

/* Acts on the keys that wait. Returns false to quit. */
bool top_read_keys(struct top *top);

void top_close(struct top *top);
