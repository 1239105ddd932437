#include "output/wall_clock.h"

#include "base/macros.h"

#include <stdio.h>
#include <time.h>

bool wall_clock_is_known(const struct profile *profile)
{
    return profile->session.started_unix_ns && !profile->session.is_merged;
}

static uint64_t unix_ns(const struct profile *profile, uint64_t at_ns)
{
    return profile->session.started_unix_ns + at_ns;
}

static struct tm local_time(const struct profile *profile, uint64_t at_ns)
{
    struct tm parts = {0};
    localtime_r(&(time_t){(time_t)(unix_ns(profile, at_ns) / NS_PER_S)}, &parts);
    return parts;
}

struct figure wall_clock_time(const struct profile *profile, uint64_t at_ns)
{
    struct figure time = {""};
    struct tm parts = local_time(profile, at_ns);
    if (wall_clock_is_known(profile))
        snprintf(time.text, sizeof time.text, "%02d:%02d:%02d.%03u", parts.tm_hour, parts.tm_min,
                 parts.tm_sec, (unsigned)(unix_ns(profile, at_ns) % NS_PER_S / NS_PER_MS));
    return time;
}

struct figure wall_clock_day(const struct profile *profile, uint64_t at_ns)
{
    struct figure day = {""};
    struct tm parts = local_time(profile, at_ns);
    if (wall_clock_is_known(profile))
        strftime(day.text, sizeof day.text, "%F %Z", &parts);
    return day;
}

struct figure wall_clock_utc(const struct profile *profile, uint64_t at_ns)
{
    struct figure time = {""};
    struct tm parts;
    if (wall_clock_is_known(profile) &&
        gmtime_r(&(time_t){(time_t)(unix_ns(profile, at_ns) / NS_PER_S)}, &parts)) {
        size_t length = strftime(time.text, sizeof time.text, "%FT%T", &parts);
        snprintf(time.text + length, sizeof time.text - length, ".%06uZ",
                 (unsigned)(unix_ns(profile, at_ns) % NS_PER_S / 1000));
    }
    return time;
}

struct figure wall_clock_range(const struct profile *profile, uint64_t from_ns, uint64_t to_ns)
{
    struct figure range = {""};
    if (wall_clock_is_known(profile))
        snprintf(range.text, sizeof range.text, " (%.12s to %.12s on %.24s)",
                 wall_clock_time(profile, from_ns).text, wall_clock_time(profile, to_ns).text,
                 wall_clock_day(profile, from_ns).text);
    return range;
}
