/* The rows of a heap snapshot, which has an interval of no length to itself. The rules of rows.h
 * apply. They tell sizes and places in source, and nothing of the program's data. */
#pragma once

#include <stdint.h>

enum snapshot_moment {
    MOMENT_ASKED, /* at a time that the user chose */
    MOMENT_GROWN, /* when resident memory had grown since the one before */
    MOMENT_EXIT,
    MOMENT_COUNT
};

/* What letting go would free. Words include headers. */
struct retained {
    uint64_t words;
    uint64_t off_heap_bytes; /* Bigarrays' data and channels' buffers, each counted once */
    uint64_t fiber_bytes;    /* the stacks of suspended fibers */
};

struct heap_snapshot {
    uint64_t moment;     /* enum snapshot_moment */
    uint64_t stopped_ns; /* how long the program stood still for it */
    uint64_t resident_bytes;
    uint64_t peak_resident_bytes; /* since the process began */
    uint64_t major_heap_words;
    uint64_t minor_heap_words; /* of all domains */
    uint64_t stack_bytes;      /* the OCaml stacks of threads and domains */
    struct retained live;      /* all that is reachable, in either heap */
    uint64_t live_blocks;
    uint64_t live_fibers;
    uint64_t lost_fibers; /* suspended and unreachable, so never to be freed */
    uint64_t lost_fiber_bytes;
    uint64_t marking_ns; /* of the timed walk, which stands in for the collector's marking */
};

enum holder_kind {
    HOLDER_GLOBAL,
    HOLDER_STACK,
    HOLDER_C_ROOT,
    HOLDER_FINALISER,
    HOLDER_SHARED,
    HOLDER_LOST_FIBERS, /* those that stopped at one place; they are not in `snapshot.live` */
    HOLDER_KIND_COUNT
};

struct root_name {
    uint64_t kind;     /* enum holder_kind, but never HOLDER_SHARED */
    uint64_t module;   /* string; 0 if unknown, as any of these may be */
    uint64_t function; /* string; for a top-level value, its own name: "Cache.table" */
    uint64_t file;     /* string */
    uint64_t line;
};

enum { HOLDER_NAMED_ROOTS = 3, SNAPSHOT_MAX_HOLDERS = 4000 };

/* A root, or a set of roots, with what it alone keeps alive. No block has two holders. A snapshot
 * lists its largest holders, the largest first. */
struct holder {
    uint64_t identity; /* the same in each snapshot of one process */
    uint64_t family;   /* the same for holders between which blocks move as threads run */
    uint64_t root_count, has_more_roots;
    struct root_name roots[HOLDER_NAMED_ROOTS]; /* the nearest first, but stacks last */
    struct retained retained;
    uint64_t marking_ns;
};

enum held_kind {
    HELD_BLOCK, /* a record, tuple, variant or short array: a value does not tell which */
    HELD_LIST,  /* blocks of two fields, linked by the second */
    HELD_ARRAY,
    HELD_STRING,
    HELD_FLOAT,
    HELD_FLOAT_ARRAY,
    HELD_CLOSURE,
    HELD_OBJECT,
    HELD_LAZY,
    HELD_CONTINUATION,
    HELD_EPHEMERON, /* or weak array */
    HELD_ABSTRACT,
    HELD_CUSTOM,
    HELD_BIGARRAY,
    HELD_CHANNEL,
    HELD_BUFFER, /* the data that slices of a Bigarray share */
    HELD_FIBER,
    HELD_KIND_COUNT
};

/* Like blocks at a like place under a holder. These rows form a tree for each holder, in which a
 * row retains its children. Small ones are left out, and still count in their parents. */
struct held {
    uint64_t holder;   /* its position in the snapshot */
    uint64_t parent;   /* 1 + the position of an earlier row of that holder; 0 for the holder */
    uint64_t kind;     /* enum held_kind */
    uint64_t function; /* string: a closure's or fiber's function, or a custom block's identifier */
    uint64_t file;     /* string */
    uint64_t line;
    uint64_t blocks;
    uint64_t own_words; /* of those blocks alone */
    uint64_t runs;      /* the lists or trees that they form; `blocks` if they are not linked */
    struct retained retained;
};

static inline uint64_t retained_bytes(const struct retained *retained)
{
    return retained->words * 8 + retained->off_heap_bytes + retained->fiber_bytes;
}

static inline void retained_add(struct retained *sum, const struct retained *part)
{
    sum->words += part->words;
    sum->off_heap_bytes += part->off_heap_bytes;
    sum->fiber_bytes += part->fiber_bytes;
}

static inline enum holder_kind holder_kind(const struct holder *holder)
{
    return holder->root_count > 1 ? HOLDER_SHARED : (enum holder_kind)holder->roots[0].kind;
}
