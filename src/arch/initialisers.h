/* Follows values through the code that ocamlopt emits for a unit's top level, to tell which call or
 * allocation made each one that is stored. Branches are read in order, so where two meet the later
 * one counts. */
#pragma once

#include "base/span.h"

#include <stdbool.h>

struct value_origin {
    uint64_t return_address; /* of its frame descriptor; 0 if unknown */
    int64_t offset_bytes;    /* for an allocation: from the first of its blocks' headers */
};

enum call_kind { CALL_WITHOUT_DESCRIPTOR, CALL_FUNCTION, CALL_ALLOCATOR };

/* Addresses here are as loaded, which is `bias` above as linked. */
struct initialiser_reader {
    uint64_t bias;
    enum call_kind (*call_at)(void *context, uint64_t return_address);
    uint64_t (*constant_at)(void *context, uint64_t address); /* in the table of offsets; or 0 */
    struct value_origin (*stored_at)(void *context, uint64_t address);
    void (*store)(void *context, uint64_t address, struct value_origin origin);
    void *context;
    /* May be NULL. Hears of each constant that is stored into what was allocated. */
    void (*fill)(void *context, struct value_origin block, uint64_t constant);
};

/* `address` is as linked. */
void initialiser_read(const struct span *code, uint64_t address, size_t size,
                      const struct initialiser_reader *reader);

/* The nearest instruction that seems to take the address `target`, or 0. Both are as linked. */
uint64_t initialiser_find_reference(const struct span *code, uint64_t target, size_t most_distance,
                                    const struct initialiser_reader *reader);
