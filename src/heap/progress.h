/* Long work calls back every few milliseconds, so that its caller can show progress and keep a
 * recording going. */
#pragma once

#include <stddef.h>

enum heap_stage { STAGE_STOPPING, STAGE_WALKING, STAGE_RANKING, STAGE_WRITING };

struct progress {
    void (*tick)(void *context, enum heap_stage stage, size_t blocks); /* or NULL */
    void *context;
};

/* For each turn of a loop over a graph of `blocks`. */
static inline void progress_count(const struct progress *progress, enum heap_stage stage,
                                  size_t turn, size_t blocks)
{
    if (turn % (1 << 16) == 0 && progress->tick)
        progress->tick(progress->context, stage, blocks);
}
