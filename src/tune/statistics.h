#pragma once

#include <stddef.h>

/* The bounds are NAN for fewer than two values, and so is `value` for none. */
struct estimate {
    double value;
    double low;
    double high;
};

/* The t that Student's distribution exceeds with probability `risk`. */
double statistics_student_t(size_t degrees, double risk);

/* The true mean lies beyond each bound with probability `risk`. */
struct estimate statistics_mean(const double *values, size_t count, double risk);

/* The same for positive values whose noise multiplies them, as it does times and their ratios. */
struct estimate statistics_geometric_mean(const double *values, size_t count, double risk);
