#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reads a part of a span that is not all in memory yet. */
struct span_source {
    void (*fill)(struct span_source *source, uint64_t offset, size_t size);
};

/* Bytes of a binary, with the address that they were linked at. */
struct span {
    const uint8_t *bytes;
    uint64_t address; /* of the first byte */
    size_t size;
    struct span_source *source; /* mostly NULL; only runtime/frametable.c heeds it */
};

/* NULL unless all `size` bytes are there. */
static inline const uint8_t *span_at(const struct span *span, uint64_t address, size_t size)
{
    uint64_t offset = address - span->address;
    return offset <= span->size && size <= span->size - offset ? span->bytes + offset : NULL;
}
