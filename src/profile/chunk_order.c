#include "profile/chunk_order.h"

#include "base/containers.h"

#include <string.h>

bool chunk_order_is_repeat(struct chunk_order *order, const void *frame, size_t size_bytes)
{
    struct seen_frame new = {stbds_hash_bytes((void *)frame, size_bytes, 0), frame, size_bytes};
    const struct seen_frame *old = hmgetp_null(order->frames, new.key);
    if (old && old->size_bytes == size_bytes && memcmp(old->bytes, frame, size_bytes) == 0)
        return true;
    hmputs(order->frames, new);
    return false;
}

/* The column of a table of one row. */
#define CELL(table, row_type, field) cell(table, offsetof(row_type, field) / sizeof(uint64_t))

static uint64_t cell(const Gcb__Table *table, size_t column)
{
    return table && column < table->n_cells ? table->cells[column] : 0;
}

/* Each interval of a process starts at the very nanosecond at which the one before it ended. */
static bool continues_process(struct chunk_order *order, const Gcb__Table *usage,
                              size_t process_limit)
{
    uint64_t process = CELL(usage, struct usage, process);
    if (process >= process_limit)
        return true; /* it is damage of another kind */
    if (CELL(usage, struct usage, start_ns) == CELL(usage, struct usage, end_ns))
        return true; /* a snapshot, which can come at any time */
    while (arrlenu(order->end_ns_of_process) <= process)
        arrput(order->end_ns_of_process, 0);
    uint64_t previous_ns = order->end_ns_of_process[process];
    order->end_ns_of_process[process] = CELL(usage, struct usage, end_ns);
    return !previous_ns || previous_ns == CELL(usage, struct usage, start_ns);
}

bool chunk_order_accepts(struct chunk_order *order, const struct profile *profile,
                         const Gcb__Chunk *chunk)
{
    order->chunks++;
    if (chunk->number && chunk->number != order->chunks)
        return false;
    if (!chunk->number && chunk->n_intervals &&
        (profile->session.is_finished ||
         CELL(chunk->session, struct session, wall_ns) < profile->session.wall_ns))
        return false;
    size_t process_limit = arrlenu(profile->processes) + chunk->n_process_indexes;
    for (size_t i = 0; i < chunk->n_intervals; i++) {
        const Gcb__Interval *interval = chunk->intervals[i];
        if (interval->n_tables && !continues_process(order, interval->tables[0], process_limit))
            return false;
    }
    return true;
}

void chunk_order_free(struct chunk_order *order)
{
    arrfree(order->end_ns_of_process);
    hmfree(order->frames);
}
