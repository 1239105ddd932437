/* A heap far larger than its live data and `space_overhead` call for.
 *
 * `bytes` is the heap's size, and `part` the share of it that is live. There is no place. */
#pragma once

#include "analysis/findings/finding.h"

enum fragmentation_variant { FRAGMENTATION_CAN_COMPACT, FRAGMENTATION_CANNOT_COMPACT };

finding_detector find_fragmentation;
