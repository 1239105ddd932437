/* Splits the time of minor collections between roots and copying, by a regression. */
#pragma once

#include "profile/interval.h"

/* A minor collection takes roots_ns + promoted words * copy_ns_per_word. */
struct minor_fit {
    double roots_ns;
    double copy_ns_per_word;
};

struct minor_fit minor_fit_compute(const struct interval *const *intervals, size_t count);

double minor_fit_copying_share(struct minor_fit fit, const struct interval *interval);
