/* For each CPU's side of initialisers.h: what is known of a register or a slot. */
#pragma once

#include "arch/initialisers.h"

/* At most one of the two is set. */
struct known {
    uint64_t constant;
    struct value_origin origin;
};

static inline struct known known_moved_by(struct known known, int64_t bytes)
{
    if (known.constant)
        known.constant += (uint64_t)bytes;
    else
        known.origin.offset_bytes += bytes;
    return known;
}

/* A part of a value is from where the value is. */
static inline struct known known_load(const struct initialiser_reader *reader, struct known base,
                                      int64_t offset, bool may_be_in_table)
{
    if (!base.constant)
        return base;
    uint64_t address = base.constant + (uint64_t)offset;
    struct known stored = {.origin = reader->stored_at(reader->context, address)};
    if (!stored.origin.return_address && may_be_in_table)
        stored.constant = reader->constant_at(reader->context, address);
    return stored;
}

static inline void known_store(const struct initialiser_reader *reader, struct known address,
                               struct known value)
{
    if (address.constant && value.origin.return_address)
        reader->store(reader->context, address.constant, value.origin);
    if (address.origin.return_address && value.constant && reader->fill)
        reader->fill(reader->context, address.origin, value.constant);
}
