#include "wire/ring.h"

#include "base/macros.h"

#include <string.h>

/* Past this the reader hurries, and the writer may skip to the start. */
enum { USUAL_BYTES = 64 << 10 };

static void copy_in(struct ring *ring, uint64_t position, const uint8_t *from, size_t size_bytes)
{
    if (!size_bytes)
        return;
    size_t at = position % RING_BYTES, first_bytes = MIN(size_bytes, RING_BYTES - at);
    memcpy(ring->bytes + at, from, first_bytes);
    memcpy(ring->bytes, from + first_bytes, size_bytes - first_bytes);
}

bool ring_push(struct ring *ring, uint64_t *written_bytes, const void *head, size_t head_bytes,
               const void *tail, size_t tail_bytes)
{
    /* Pairs with the release in ring_take: what it has read is free to reuse. */
    uint64_t read_bytes = atomic_load_explicit(&ring->read_bytes, memory_order_acquire);
    uint64_t skipped_to = atomic_load_explicit(&ring->skipped_to_bytes, memory_order_relaxed);
    if (read_bytes == *written_bytes && read_bytes % RING_BYTES >= USUAL_BYTES) {
        skipped_to = *written_bytes = roundup(read_bytes, RING_BYTES);
        atomic_store_explicit(&ring->skipped_to_bytes, skipped_to, memory_order_relaxed);
    }
    uint64_t used = *written_bytes - MAX(read_bytes, skipped_to);
    if (used > RING_BYTES || head_bytes + tail_bytes > RING_BYTES - used)
        return false;
    copy_in(ring, *written_bytes, head, head_bytes);
    copy_in(ring, *written_bytes + head_bytes, tail, tail_bytes);
    *written_bytes += head_bytes + tail_bytes;
    atomic_store_explicit(&ring->written_bytes, *written_bytes, memory_order_release);
    return true;
}

bool ring_is_busy(const struct ring *ring, uint64_t read_bytes)
{
    uint64_t skipped_to = ring->skipped_to_bytes;
    return ring->written_bytes - MAX(read_bytes, skipped_to) > USUAL_BYTES;
}

size_t ring_take(struct ring *ring, uint64_t *read_bytes, uint8_t *out)
{
    /* Pairs with the release in ring_push: only whole records are seen. */
    uint64_t written_bytes = atomic_load_explicit(&ring->written_bytes, memory_order_acquire);
    if (written_bytes == *read_bytes)
        return 0;
    /* The writer skips again only once all this has been read. */
    uint64_t skipped_to = atomic_load_explicit(&ring->skipped_to_bytes, memory_order_relaxed);
    *read_bytes = MAX(*read_bytes, skipped_to);
    uint64_t size = written_bytes - *read_bytes;
    if (size > RING_BYTES)
        return SIZE_MAX;
    size_t at = *read_bytes % RING_BYTES, first_bytes = MIN(size, RING_BYTES - at);
    memcpy(out, ring->bytes + at, first_bytes);
    memcpy(out + first_bytes, ring->bytes, size - first_bytes);
    *read_bytes += size;
    atomic_store_explicit(&ring->read_bytes, *read_bytes, memory_order_release);
    return size;
}
