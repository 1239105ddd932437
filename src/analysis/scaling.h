/* Scales some samples so that they add up to a total that is known. The difference is the noise of
 * the heavy samples, so they take most of it, and a sample that was certain takes none. */
#pragma once

#include "profile/rows.h"

/* Samples as they were recorded. */
struct sample_sum {
    double weight;
    double variance;
    double widest_gap; /* the most variance for its weight that any one has */
};

struct scaling {
    double factor, slope;
};

/* The share of a sample's squared weight that is variance: 0 if it was certain to be taken. */
static inline double sample_uncertainty(const struct sample *sample)
{
    return sample->weight ? 1 - (double)sample->unit / (double)sample->weight : 0;
}

struct sample_sum sample_sum_of(const struct sample *sample);
void sample_sum_add(struct sample_sum *sum, struct sample_sum part);

/* As many samples of one weight would be as sure. */
double sample_sum_count(struct sample_sum sum);

struct scaling scaling_to(double total, struct sample_sum all);

/* What `part` of those samples then stands for. Never negative. */
static inline double scaling_apply(struct scaling scaling, struct sample_sum part)
{
    return scaling.factor * (part.weight + scaling.slope * part.variance);
}
