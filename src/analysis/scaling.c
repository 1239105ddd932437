#include "analysis/scaling.h"

#include <math.h>

/* Whatever the total says, a sample is evidence of something. */
#define MOST_TAKEN_FROM_A_SAMPLE 0.75

struct sample_sum sample_sum_of(const struct sample *sample)
{
    double weight = (double)sample->weight, gap = weight * sample_uncertainty(sample);
    return (struct sample_sum){weight, weight * gap, gap};
}

void sample_sum_add(struct sample_sum *sum, struct sample_sum part)
{
    sum->weight += part.weight;
    sum->variance += part.variance;
    sum->widest_gap = fmax(sum->widest_gap, part.widest_gap);
}

double sample_sum_count(struct sample_sum sum)
{
    if (sum.weight == 0)
        return 0;
    return sum.variance > 0 ? sum.weight * sum.weight / sum.variance : INFINITY;
}

/* Least squares, as far as every sample stays positive; then all alike. */
struct scaling scaling_to(double total, struct sample_sum all)
{
    if (all.weight == 0)
        return (struct scaling){0};
    double slope = all.variance > 0 ? fmax((total - all.weight) / all.variance,
                                           -MOST_TAKEN_FROM_A_SAMPLE / all.widest_gap)
                                    : 0;
    return (struct scaling){total / (all.weight + slope * all.variance), slope};
}
