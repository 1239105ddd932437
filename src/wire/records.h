/* What goes through a domain's ring. Each record is a fixed part, then 32-bit items. */
#pragma once

#include "base/gc_terms.h"

#include <stdint.h>

enum {
    STACK_MAX_FRAMES = 1024,
    DOMAIN_MAX_WATCHED = 1 << 16, /* sampled blocks that one domain follows at a time */
    NOT_WATCHED = DOMAIN_MAX_WATCHED,
    NO_FRAME = 0, /* the frame id of the runtime, when no OCaml code called it */
};

enum record_type {
    RECORD_SAMPLE = 1,
    RECORD_FATES,
    RECORD_CENSUS,
    RECORD_PAUSE,
    RECORD_CLUE,
    RECORD_MARKING
};

struct record_header {
    uint32_t type;
    uint32_t item_count;
};

/* A stack is sent as the frames, innermost first, that it adds to part of the previous one. */
struct record_stack {
    uint16_t kept_frames; /* outermost frames of the previous stack in this ring */
    uint16_t is_cut;
};

/* Items: frame ids. */
struct sample_record {
    struct record_header header;
    struct record_stack stack;
    uint32_t watch; /* names the block in later records; or NOT_WATCHED */
    uint64_t weight, unit, block_words;
    uint8_t kind, fate, shape;
    uint8_t block; /* which of a combined allocation's blocks */
    uint8_t room;
};

/* The items of RECORD_FATES, which has no fixed part but its header. */
struct fate_item {
    uint16_t watch;
    uint8_t fate, shape : 7, is_dropped_fiber : 1;
};

/* Items: the watched blocks that a major cycle found alive, or dead with memory left behind. */
struct census_record {
    struct record_header header;
    uint64_t time_ns;
    uint64_t judged_promoted_words, short_lived_promoted_words;
};

enum census_verdict {
    CENSUS_LIVE,
    CENSUS_SLICED,        /* a dead Bigarray, whose data its slices keep */
    CENSUS_DROPPED_FIBER, /* a dead continuation that was never resumed */
    CENSUS_VERDICT_COUNT
};

struct census_item {
    uint16_t watch;
    uint8_t halvings; /* how often it has stayed while half of its like were dropped */
    uint8_t verdict;
};

/* Items: frame ids. */
struct pause_record {
    struct record_header header;
    struct record_stack stack;
    uint8_t has_stack, reason, is_follower, cause;
    uint32_t minor_collections, major_slices;
    uint64_t start_ns, wall_ns, promoted_words, early_promoted_words;
    uint64_t phase_cpu_ns[PHASE_COUNT];
};

/* Items: frame ids. */
struct clue_record {
    struct record_header header;
    struct record_stack stack;
    uint32_t kind;
    uint64_t weight;
};

/* Items: watched blocks that have just been marked. */
struct marking_record {
    struct record_header header;
    uint64_t ns_each;
};
