#include "tune/statistics.h"

#include "base/memory.h"

#include <math.h>

/* The probability that |T| < sqrt(degrees) tan(angle), a finite series for whole degrees. */
static double central_probability(size_t degrees, double angle)
{
    double sum = 0;
    double term = degrees % 2 ? cos(angle) : 1;
    for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double statistics_student_t(size_t degrees, double risk)
{
    double low = 0;
    double high = M_PI_2;
    while (high - low > 1e-9) {
        double middle = (low + high) / 2;
        if (central_probability(degrees, middle) < 1 - 2 * risk)
            low = middle;
        else
            high = middle;
    }
    return sqrt((double)degrees) * tan(low);
}

struct estimate statistics_mean(const double *values, size_t count, double risk)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    double mean = count ? sum / (double)count : NAN;
    if (count < 2)
        return (struct estimate){mean, NAN, NAN};

    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    double standard_error = sqrt(squares / (double)(count - 1) / (double)count);
    double margin = statistics_student_t(count - 1, risk) * standard_error;
    return (struct estimate){mean, mean - margin, mean + margin};
}

struct estimate statistics_geometric_mean(const double *values, size_t count, double risk)
{
    double *logarithms = memory_zeroed(count + 1, sizeof *logarithms);
    for (size_t i = 0; i < count; i++)
        logarithms[i] = log(values[i]);
    struct estimate mean = statistics_mean(logarithms, count, risk);
    free(logarithms);
    return (struct estimate){exp(mean.value), exp(mean.low), exp(mean.high)};
}
