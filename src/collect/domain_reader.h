/* Reads the memory that one domain shares. The program can write anything there at any time, so
 * every function that returns a bool returns false on finding what the agent cannot have written.
 */
#pragma once

#include "collect/cpu_reader.h"
#include "collect/ring_reader.h"
#include "wire/shared.h"

struct counter_progress {
    uint64_t executions, minor_words, direct_words, off_heap_bytes;
    double minor_variance;
    uint32_t first_block, block_count; /* of an allocation point, once it has been seen to run */
};

struct site_block {
    uint32_t site, words;
};

struct domain_reader {
    struct shared_domain *shared;
    uint64_t ring_read_bytes;
    struct ring_reader ring;
    struct cpu_reader cpu;

    /* What has gone into intervals so far. */
    struct domain_totals totals;
    struct counter_progress *counters; /* stb_ds array */
    struct site_block *blocks;         /* stb_ds array */
    uint64_t attributed_minor_words, attributed_direct_words;
    bool has_estimates; /* among those */
};

/* NULL unless `memory` is sealed at the right size. The descriptor can be closed afterwards. */
struct domain_reader *domain_reader_open(int memory, uint32_t number);
void domain_reader_close(struct domain_reader *reader);

/* Empties the ring. Call often enough that it never fills. */
bool domain_reader_drain(struct domain_reader *reader, struct stack_builder *builder,
                         struct open_interval *out);

/* Adds the rows of sites and of the domain, for what has happened since the last call.
 * At the end, words that were counted by line after the runtime's counters were last published are
 * added to those. `elapsed_ns` bounds what is plausible. */
bool domain_reader_collect(struct domain_reader *reader, struct stack_builder *builder,
                           uint64_t elapsed_ns, bool is_end, struct interval *out);
