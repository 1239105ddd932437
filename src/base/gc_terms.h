/* The words that every layer uses for the collector's work. The numbers are stored in profiles. */
#pragma once

enum gc_phase {
    PHASE_MINOR,
    PHASE_MARK,
    PHASE_SWEEP,
    PHASE_COMPACT,
    PHASE_SYNC,  /* gathering domains for a stop-the-world section, and waiting in it */
    PHASE_OTHER, /* the collector's bookkeeping between those */
    PHASE_COUNT
};

/* As many as OCaml allows at once. */
enum { PROCESS_MAX_DOMAINS = 4096 };

/* Why the collector ran. */
enum gc_reason {
    REASON_HEAP_FULL,      /* the minor heap filled up */
    REASON_PACED,          /* major work owed for words that entered the major heap */
    REASON_EXPLICIT,       /* Gc.minor, Gc.full_major, Gc.compact, Gc.set... */
    REASON_OFF_HEAP,       /* the memory that custom blocks hold outside the heap */
    REASON_REMEMBERED_SET, /* too many pointers from the major heap to the minor heap */
    REASON_CYCLE_START,    /* OCaml 4 empties the minor heap to begin a major cycle */
    REASON_OTHER_DOMAIN,   /* another domain stopped the world */
    REASON_RUNTIME,        /* a primitive asked: Array.make of a young value, a domain's end... */
    REASON_COMPACTION, /* OCaml 4 found too much of the heap free, in a pause for any of those */
    REASON_COUNT
};

/* What takes GC time, other than the words that are allocated. Each is a part of some phases. */
enum gc_cause {
    CAUSE_STACKS,
    CAUSE_GLOBAL_ROOTS,
    CAUSE_REMEMBERED_SET,
    CAUSE_EPHEMERONS, /* and weak tables */
    CAUSE_GC_STAT,
    CAUSE_COUNT
};

/* A sampled stack that says where a cost comes from, and what its weight counts. */
enum clue_kind {
    CLUE_RECURSION,    /* a frame deep in the stack: nanoseconds of scanning it */
    CLUE_GLOBAL_ROOTS, /* roots registered */
    CLUE_PRESSURE,     /* caml_alloc_custom: millionths of a collection asked for */
    CLUE_MARKING,      /* where live blocks were born: nanoseconds of marking them */
    CLUE_FINALISER,    /* young words given to Gc.finalise, which promotes them */
    CLUE_KIND_COUNT
};

enum { PRESSURE_OF_A_COLLECTION = 1000000 };

/* How much of the minor heap is free, from 1 to this. */
enum { ALL_ROOM = 255 };

/* Where a sampled allocation went. */
enum sample_kind {
    SAMPLE_MINOR,
    SAMPLE_DIRECT,   /* straight into the major heap */
    SAMPLE_OFF_HEAP, /* the outside memory of a custom block; the block is sampled on its own */
    SAMPLE_KIND_COUNT
};

enum sample_fate {
    FATE_UNKNOWN, /* no minor collection came, or the block could not be followed */
    FATE_DIED_YOUNG,
    FATE_MAJOR, /* promoted, or born in the major heap */
    FATE_COUNT
};

enum block_shape {
    SHAPE_UNKNOWN,
    SHAPE_OTHER,
    SHAPE_BOXED_FLOAT,
    SHAPE_BOXED_INT, /* int32, int64 or nativeint */
    SHAPE_CLOSURE,
    SHAPE_COUNT
};

/* "minor", "mark"...: the keys of phases_s in JSON. */
const char *gc_phase_name(enum gc_phase phase);

/* "heap full", "explicit call"... */
const char *gc_reason_name(enum gc_reason reason);

/* "stacks", "global_roots"...: the keys of causes_s in JSON. */
const char *gc_cause_name(enum gc_cause cause);
