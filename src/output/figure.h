/* Numbers as people read them. Each function writes "-" for NAN. */
#pragma once

#include <stdint.h>

/* Returned by value, so that `figure_count(n).text` lasts to the end of its statement. */
struct figure {
    char text[64];
};

struct figure figure_count(double count);   /* 1,204 */
struct figure figure_rounded(double count); /* 950, 1.2k, 315M */
struct figure figure_bytes(double bytes);   /* 410 MB, in powers of ten */
struct figure figure_duration(double ns);   /* 400 us, 6.0 ms, 41.3 s */
struct figure figure_percent(double share); /* 38%, 9.8%, <0.1%; 0% and 100% only if exact */
struct figure figure_points(double share);  /* 38%, 10%, <1%, >99% */

/* "1 major cycle", "19 major cycles". */
struct figure figure_plural(uint64_t count, const char *noun);
