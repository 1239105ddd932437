/* An ephemeron's data is alive if the ephemeron and all its keys are. In the graph it hangs from
 * the last of those keys that the walk meets, so that whoever holds the key holds the data.
 *
 * The first walk supposes that every ephemeron is reachable. If one that gave up its data was not,
 * the heap is walked once more without it. */
#pragma once

#include "snapshot/blocks.h"

struct ephemeron {
    uint64_t *header;
    uint32_t unmet_keys;
    bool is_dropped;
};

/* stb_ds arrays. */
struct ephemerons {
    struct ephemeron *with_data;
    struct waiter {
        uint32_t ephemeron, next; /* 1 + the position of the next for the same key */
    } * waiters;
};

/* Gives each ephemeron of the runtime's lists its shape. */
void ephemerons_list(struct ephemerons *out, struct blocks *blocks, const uint64_t *domains);
void ephemerons_free(struct ephemerons *ephemerons);

/* Before each walk: makes their keys MARK_AWAITED. */
void ephemerons_await_keys(struct ephemerons *ephemerons, struct blocks *blocks);

/* A key with this mark has been met. Appends to `data`, an stb_ds array, what that keeps alive. */
void ephemerons_meet_key(struct ephemerons *ephemerons, uint64_t mark, uint64_t **data);

/* After the first walk. Returns whether it has to be repeated. */
bool ephemerons_drop_unmet(struct ephemerons *ephemerons);
