#include "output/figure.h"

#include "base/macros.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static struct figure figure_of(double value,
                                                                     const char *format, ...)
{
    struct figure figure = {"-"};
    va_list arguments;
    va_start(arguments, format);
    if (!isnan(value))
        vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

struct figure figure_count(double count)
{
    if (!(fabs(count) < 1e21))
        return figure_rounded(count);
    struct figure digits = figure_of(count, "%.0f", fabs(count));
    struct figure figure = {{count <= -0.5 ? '-' : 0}};
    char *end = figure.text + strlen(figure.text);
    for (const char *digit = digits.text; *digit; digit++) {
        if (digit > digits.text && strlen(digit) % 3 == 0)
            *end++ = ',';
        *end++ = *digit;
    }
    return figure;
}

/* In the largest of `units`, each a thousand times the one before, that leaves a whole part. */
static struct figure scaled(double value, const char *const *units, size_t unit_count)
{
    size_t unit = 0;
    for (; fabs(value) >= 999.5 && unit + 1 < unit_count; unit++)
        value /= 1000;
    return figure_of(value, "%.*f%s", unit > 0 && fabs(value) < 9.95, value, units[unit]);
}

struct figure figure_rounded(double count)
{
    static const char *const units[] = {"", "k", "M", "G", "T", "P"};
    return scaled(count, units, COUNT_OF(units));
}

struct figure figure_bytes(double bytes)
{
    static const char *const units[] = {" B", " kB", " MB", " GB", " TB", " PB"};
    return scaled(bytes, units, COUNT_OF(units));
}

struct figure figure_duration(double ns)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    if (ns == 0)
        return (struct figure){"0 s"};
    if (fabs(ns) >= 9.95e9 && fabs(ns) < 99.95e9)
        return figure_of(ns, "%.1f s", ns / 1e9);
    return scaled(ns, units, COUNT_OF(units));
}

struct figure figure_percent(double share)
{
    double percent = 100 * share;
    if (percent > 0 && percent < 0.05)
        return (struct figure){"<0.1%"};
    if (percent >= 99.5 && percent < 100 - 1e-7)
        return figure_of(share, "%.1f%%", fmin(percent, 99.9));
    return figure_of(share, "%.*f%%", percent != 0 && fabs(percent) < 9.95, percent);
}

struct figure figure_plural(uint64_t count, const char *noun)
{
    return figure_of(0, "%s %s%s", figure_count((double)count).text, noun, count == 1 ? "" : "s");
}

struct figure figure_points(double share)
{
    if (share < 0.005)
        return (struct figure){"<1%"};
    if (share >= 0.995)
        return (struct figure){">99%"};
    struct figure figure = {"-"};
    if (!isnan(share))
        snprintf(figure.text, sizeof figure.text, "%.0f%%", 100 * share);
    return figure;
}
