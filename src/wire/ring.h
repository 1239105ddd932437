/* A queue of records in shared memory, with one writer and one reader. The writer never waits.
 * Each side keeps its own position in private memory, so garbage in the shared copy cannot send
 * either out of bounds. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RING_BYTES = 2 << 20 };

struct ring {
    _Alignas(64) _Atomic uint64_t written_bytes;
    /* Finding the ring empty, the writer skips to its start, so that few pages are ever used. */
    _Atomic uint64_t skipped_to_bytes;
    _Alignas(64) _Atomic uint64_t read_bytes;
    _Alignas(64) uint8_t bytes[RING_BYTES];
};

/* Appends `head` then `tail` as one record, or returns false if they do not fit.
 * Async-signal-safe, but not re-entrant on one ring. */
bool ring_push(struct ring *ring, uint64_t *written_bytes, const void *head, size_t head_bytes,
               const void *tail, size_t tail_bytes);

/* Whether much is waiting for a reader that has come as far as `read_bytes`. */
bool ring_is_busy(const struct ring *ring, uint64_t read_bytes);

/* Moves all that is waiting to `out`, which holds RING_BYTES, and returns how much that was; or
 * SIZE_MAX if the ring has been overwritten. */
size_t ring_take(struct ring *ring, uint64_t *read_bytes, uint8_t *out);
