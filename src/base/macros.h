#pragma once

#include <stdint.h>
#include <sys/param.h> /* MIN, MAX, roundup */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL
