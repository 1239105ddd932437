/* What the reader and the writer of profiles agree on. */
#pragma once

#include "profile/chunk.pb-c.h"
#include "profile/interval.h"

enum {
    FORMAT_VERSION = 2,
    CHUNK_MAX_BYTES = 128 << 20, /* uncompressed */
    CHUNK_MAX_DECODED_BYTES = 512 << 20,
    TABLE_MAX_COLUMNS = 256,
};

/* A small file can expand enormously, so the limit is on what it becomes. */
#define PROFILE_MAX_LOADED_BYTES (4ULL << 30)

/* A skippable zstd frame, so that `zstd -d` reads the whole file. */
struct file_header {
    uint32_t zstd_magic;
    uint32_t rest_bytes;
    char name[8];
    uint32_t version;
};

static const struct file_header current_file_header = {0x184D2A5B, 12, "gcblame", FORMAT_VERSION};

/* The arrays of an interval in file order, after the one row of `usage`. */
#define INTERVAL_ARRAYS(X)                                                                         \
    X(domains)                                                                                     \
    X(sites)                                                                                       \
    X(samples)                                                                                     \
    X(live)                                                                                        \
    X(pauses)                                                                                      \
    X(triggers)                                                                                    \
    X(pause_buckets)                                                                               \
    X(cpu_samples) X(events) X(snapshots) X(holders) X(held) X(dropped_fibers) X(causes) X(clues)

#define COLUMNS_OF(row) (sizeof(row) / sizeof(uint64_t))
