#pragma once

#include "agent/host/host.h"

#include <string.h>

/* SplitMix64: any state is a good seed. */
static inline uint64_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

/* Differs between processes and calls. Not secret. */
static inline uint64_t random_seed(void)
{
    uint64_t state = (uint64_t)system_call(SYS_getpid);
    state = random_bits(&state) ^ host_now_ns();
    return random_bits(&state);
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return (uint64_t)((unsigned __int128)random_bits(state) * limit >> 64);
}

/* Of a positive normal number, to 1 part in 10^8. The agent does without libm. */
static inline double natural_log(double x)
{
    const double log_2 = 0.6931471805599453, half_root_2 = 0.7071067811865476;
    int64_t bits, low_bits;
    memcpy(&bits, &x, sizeof bits);
    memcpy(&low_bits, &half_root_2, sizeof low_bits);
    int64_t exponent = (bits - low_bits) >> 52;
    bits -= exponent * (1LL << 52);
    memcpy(&x, &bits, sizeof x); /* now within a factor of root 2 of 1 */
    double z = (x - 1) / (x + 1), zz = z * z;
    return (double)exponent * log_2 +
           2 * z * (1 + zz * (1 / 3.0 + zz * (1 / 5.0 + zz * (1 / 7.0 + zz / 9))));
}

/* The failures before the first success, in trials of which one in `mean` succeeds. */
static inline int32_t random_geometric(uint64_t *state, double mean)
{
    if (mean <= 1)
        return 0;
    double uniform = (double)((random_bits(state) >> 11) + 1) * 0x1p-53;
    /* The first is the second to 1 part in 10^5, without another logarithm. */
    double scale = mean > 100 ? 0.5 - mean : 1 / natural_log(1 - 1 / mean);
    double failures = natural_log(uniform) * scale;
    return failures < INT32_MAX ? (int32_t)failures : INT32_MAX;
}
