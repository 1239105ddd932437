/* Splits the time of minor collections between roots and copying, by a regression. */
#pragma once

#include "profile/interval.h"

#include <stdbool.h>

/* A minor collection takes roots_ns + promoted words * copy_ns_per_word. */
struct minor_fit {
    double roots_ns;
    double copy_ns_per_word;
};

/* Whether promotion takes the first hole that fits, from a list that may be long. */
bool promotion_may_search(const struct gc_parameters *parameters);

/* Of the `ns` of that many minor collections, what copying does not explain; 0 unless that is much.
 */
double minor_searching_ns(double ns, double collections, double promoted_words, double fresh_words);
double pause_searching_ns(const struct pause *pause);

struct minor_fit minor_fit_compute(const struct gc_parameters *parameters,
                                   const struct interval *const *intervals, size_t count);

double minor_fit_copying_share(struct minor_fit fit, const struct interval *interval);
