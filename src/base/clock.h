#pragma once

#include "base/macros.h"

#include <stdint.h>
#include <time.h>

/* Reads 0 from a clock that no longer exists, such as the CPU clock of a reaped process. */
static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}
