/* A fiber's stack comes from malloc, and is freed only when the fiber ends. If its continuation is
 * dropped, nothing leads to it any more, so such fibers are found by searching memory. */
#pragma once

#include "snapshot/walk.h"

/* After the walk. Adds a root for each place where some have stopped, and returns how many fibers.
 */
uint64_t lost_fibers_add(struct blocks *blocks, struct walk_outcome *walked,
                         const struct progress *progress);
