/* Notices chunks that are each sound, but repeated, missing, out of order or of another recording.
 * Chunks continue each other's lists, so one that is out of place must not be read. */
#pragma once

#include "profile/chunk.pb-c.h"
#include "profile/profile.h"

/* Starts as all zeros. */
struct chunk_order {
    uint64_t chunks;
    uint64_t *end_ns_of_process; /* stb_ds array: of its last interval, or 0 */
    struct seen_frame {
        size_t key; /* a hash */
        const void *bytes;
        size_t size_bytes;
    } * frames;
};

/* Whether this compressed frame has been asked about before. It must outlive `order`. */
bool chunk_order_is_repeat(struct chunk_order *order, const void *frame, size_t size_bytes);

/* Whether `chunk` continues `profile`, which holds the chunks accepted so far. */
bool chunk_order_accepts(struct chunk_order *order, const struct profile *profile,
                         const Gcb__Chunk *chunk);

void chunk_order_free(struct chunk_order *order);
