/* Reads a process's resident memory from the text of /proc/PID/status. Async-signal-safe. */
#pragma once

#include <stdint.h>
#include <string.h>

/* The figures come early in the file. */
enum { RESIDENT_TEXT_BYTES = 2048 };

/* Zeros if unknown, as for a process that has ended. */
struct resident {
    uint64_t bytes, peak_bytes;
};

static inline uint64_t resident_field_bytes(const char *status, const char *name)
{
    uint64_t kilobytes = 0;
    const char *at = strstr(status, name);
    for (; at && *at && *at != 'k'; at++)
        kilobytes = *at >= '0' && *at <= '9' ? 10 * kilobytes + (uint64_t)(*at - '0') : kilobytes;
    return at && *at ? kilobytes << 10 : 0;
}

static inline struct resident resident_parse(const char *status)
{
    return (struct resident){resident_field_bytes(status, "\nVmRSS:"),
                             resident_field_bytes(status, "\nVmHWM:")};
}
