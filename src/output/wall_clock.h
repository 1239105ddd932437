/* Times in a recording as times of day, to match with a log. */
#pragma once

#include "output/figure.h"
#include "profile/profile.h"

/* A merged profile has none. */
bool wall_clock_is_known(const struct profile *profile);

/* Each is empty if the time of day is not known. The first two are in the reader's time zone. */
struct figure wall_clock_time(const struct profile *profile, uint64_t at_ns); /* 21:10:48.123 */
struct figure wall_clock_day(const struct profile *profile, uint64_t at_ns);  /* 2026-03-09 CET */
struct figure wall_clock_utc(const struct profile *profile, uint64_t at_ns);  /* as in RFC 3339 */

/* " (21:10:48.123 to 21:10:50.000 on 2026-03-09 CET)", to follow a range in seconds. */
struct figure wall_clock_range(const struct profile *profile, uint64_t from_ns, uint64_t to_ns);
