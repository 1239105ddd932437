/* The rows that a profile is made of.
 *
 * Every field is a uint64_t, and the file stores each struct as a table with a column per field.
 * So a field is never removed or moved: a new one goes at the end, and reads as 0 from older files.
 * Times count from the start of the recording. Words include headers. A field named for a string,
 * frame, stack or process is an index into that array of `struct profile`. */
#pragma once

#include "base/gc_terms.h"

#include <stdint.h>

struct session {
    uint64_t command; /* string: as the user would type it */
    uint64_t started_unix_ns;
    uint64_t wall_ns;
    uint64_t is_finished;    /* 0 if the recorder was killed or the file is cut */
    uint64_t has_lines;      /* 0 for `stat`: no sites, samples or stacks */
    uint64_t is_attached;    /* to a program that was already running */
    uint64_t sample_words;   /* the mean gap asked for between allocation samples */
    uint64_t cpu_samples_hz; /* 0 without --cpu */
    uint64_t cpu_event;      /* string: the event that drove CPU samples; 0 for CPU time */
    uint64_t is_merged;  /* of recordings laid end to end, so that its times are no times of day */
    uint64_t is_excerpt; /* of a longer one: its live blocks may have been allocated before it */
};

enum frame_kind {
    FRAME_OCAML,
    FRAME_PARTIAL_APPLICATION, /* a caml_curry* stub: its closures belong to the caller */
    FRAME_NATIVE,              /* C or assembly, seen by CPU samples */
    FRAME_GC,                  /* stands for a phase of the collector, in CPU samples */
    FRAME_AGENT,               /* gcblame's own time, in CPU samples */
    FRAME_RUNTIME,             /* the runtime allocating with no OCaml caller */
    FRAME_CUT,                 /* the root of a stack whose outer frames are missing */
    FRAME_KIND_COUNT
};

/* What the recording machine's files said of a frame's module. */
enum frame_origin {
    ORIGIN_UNKNOWN,
    ORIGIN_PROJECT,   /* its source lay in the tree where the program was built */
    ORIGIN_INSTALLED, /* that tree was whole and lacked it, or it is named for an installed package
                       */
    ORIGIN_COUNT
};

struct frame {
    uint64_t function; /* string: "Stdlib.Hashtbl.add". Never 0 */
    uint64_t file;     /* string: as given to the compiler; 0 if unknown, and so is the line */
    uint64_t line;
    uint64_t column;     /* from 0, in bytes */
    uint64_t is_inlined; /* into the frame that follows it on a stack */
    uint64_t kind;       /* enum frame_kind */
    uint64_t origin;     /* enum frame_origin */
};

/* A stack is its innermost frame and the rest. Stack 0 is empty, and `caller` is always lower than
 * the stack's own index. Inlined frames are spelled out. */
struct stack {
    uint64_t frame;
    uint64_t caller; /* stack */
};

enum process_status {
    PROCESS_UNPROFILED, /* ran untouched, and has no intervals */
    PROCESS_TOTALS,     /* GC time and the runtime's counters: `stat`, or bytecode */
    PROCESS_LINES,      /* sites, samples and stacks too */
    PROCESS_STATUS_COUNT
};

enum process_end {
    END_UNKNOWN,  /* still running, or not gcblame's own child, so that its status is unknown */
    END_EXITED,   /* with `end_code` */
    END_SIGNALED, /* by signal `end_code` */
    END_EXECUTED, /* became another program, which has a row of its own */
    END_COUNT
};

/* A parameter that this OCaml version lacks, or that was never read. */
#define PARAMETER_ABSENT UINT64_MAX

/* As last seen in force, each with its OCAMLRUNPARAM letter. */
struct gc_parameters {
    uint64_t minor_heap_words;       /* s */
    uint64_t space_overhead;         /* o */
    uint64_t max_overhead;           /* O */
    uint64_t allocation_policy;      /* a */
    uint64_t heap_increment;         /* i */
    uint64_t custom_major_ratio;     /* M */
    uint64_t custom_minor_ratio;     /* m */
    uint64_t custom_minor_max_bytes; /* n */
};

/* One run of one executable: a process has a row from its start or fork to its end or exec. */
struct process {
    uint64_t pid;
    uint64_t parent_pid;
    uint64_t program;       /* string: the executable's path; for bytecode, the program's */
    uint64_t command;       /* string */
    uint64_t ocaml_version; /* string: "4.13"; 0 if not OCaml */
    uint64_t is_bytecode;
    uint64_t status;      /* enum process_status */
    uint64_t reason;      /* string: why it has less than was asked for; else 0 */
    uint64_t is_launched; /* it has the pid that gcblame started or attached to */
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t end; /* enum process_end */
    uint64_t end_code;
    uint64_t peak_resident_bytes; /* 0 if unknown */
    struct gc_parameters parameters;
    uint64_t is_sampled; /* with PROCESS_LINES: the minor words of its sites are estimates */
};

/* Something that is missing or was lost. */
struct gap {
    uint64_t text; /* string: a whole sentence */
};

/* What one process did in one interval. */
struct usage {
    uint64_t process;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t cpu_ns; /* user and system, on all threads; includes the GC, finalisers and agent */
    uint64_t minor_collections;
    uint64_t major_cycles;
    uint64_t compactions;
    uint64_t heap_words;      /* a level: the major heap's size at the end; 0 if unknown */
    uint64_t heap_peak_words; /* a level: the largest since the process began */
    uint64_t census_ns;       /* when the cycle behind `live` ended; 0 if none ended here */
    /* Estimates: promoted words that met their first whole major cycle, and those found dead. */
    uint64_t judged_promoted_words;
    uint64_t short_lived_promoted_words;
    /* Levels at the end, all 0 if the first is unknown. */
    uint64_t resident_bytes;
    uint64_t most_resident_bytes; /* that it is known to have had within the interval */
    uint64_t minor_heap_words;    /* of all domains */
    uint64_t stack_bytes;         /* of the thread or fiber that each domain was running */
};

/* One domain's part of it. A domain that ends leaves its number to a later one; 0 is the first.
 * The words are the runtime's own counters, read at collections and at the end. Sites are read on
 * the clock, so the two reconcile over a whole process, not within one interval. */
struct domain_usage {
    uint64_t domain;
    uint64_t minor_words;
    uint64_t direct_words;
    uint64_t promoted_words;
    uint64_t stopped_ns; /* wall time that it stood still for the collector */
    uint64_t finaliser_cpu_ns;
    uint64_t agent_cpu_ns; /* sampling and following blocks; the counting itself is not timed */
    uint64_t phase_cpu_ns[PHASE_COUNT];
};

/* Exact, but for the minor words of a process that is sampled. A site is one block of an allocation
 * point, or a call to C. */
struct site_words {
    uint64_t site; /* stack: just the site's own frame and those that it is inlined into */
    uint64_t domain;
    uint64_t minor_words;
    uint64_t direct_words;
    uint64_t off_heap_bytes;
    uint64_t minor_error_words; /* standard error; those of all rows are independent */
    uint64_t minor_probes;      /* about how many `minor_words` rests on; 0 if it is exact */
};

/* One sampled block, in the interval where its fate became known.
 * Summing `weight` estimates a total without bias; weight * (weight - unit) sums to its variance.
 */
struct sample {
    uint64_t stack;       /* ends in the frames of `site` */
    uint64_t site;        /* as in site_words */
    uint64_t kind;        /* enum sample_kind */
    uint64_t fate;        /* enum sample_fate */
    uint64_t shape;       /* enum block_shape */
    uint64_t weight;      /* the words it stands for; bytes for SAMPLE_OFF_HEAP */
    uint64_t unit;        /* what it would weigh had it been certain to be sampled */
    uint64_t block_words; /* the size of the block; 0 if unknown */
    uint64_t room;        /* left in the minor heap as it was born, out of ALL_ROOM; 0 if unknown */
};

/* Estimated: what a major cycle found reachable, of the blocks that it began with. */
struct live_words {
    uint64_t stack;
    uint64_t words;
    uint64_t samples;
    uint64_t error_words; /* standard error */
    /* What its custom blocks hold outside the heap. Unknown in a file with no `resident_bytes`. */
    uint64_t off_heap_bytes;
    uint64_t off_heap_error_bytes;
    uint64_t sliced_bytes; /* of those, the data of dead Bigarrays that slices keep */
};

/* A sampled continuation that died without being resumed, and how many it stands for. The stack is
 * where it performed. */
struct dropped_fibers {
    uint64_t stack;
    uint64_t fibers;
};

/* One entry into the collector, on one domain. */
struct pause {
    uint64_t start_ns;
    uint64_t wall_ns;
    uint64_t domain;
    uint64_t stack;             /* what was running; 0 if unknown */
    uint64_t reason;            /* enum gc_reason */
    uint64_t is_follower;       /* part of another domain's pause, so not counted as one more */
    uint64_t minor_collections; /* begun by this domain */
    uint64_t major_slices;
    uint64_t promoted_words;
    uint64_t phase_cpu_ns[PHASE_COUNT];
    uint64_t
        early_promoted_words; /* promoted words, times the share of the minor heap still free */
    uint64_t cause;           /* enum gc_cause, plus 1, if one took most of the pause; else 0 */
};

/* Every pause of the interval, added up by stack and reason. Followers have REASON_OTHER_DOMAIN. */
struct trigger {
    uint64_t stack;
    uint64_t reason;
    uint64_t pauses;
    uint64_t minor_collections;
    uint64_t major_slices;
    uint64_t wall_ns;
    uint64_t phase_cpu_ns[PHASE_COUNT];
    uint64_t early_promoted_words;
};

/* A cause that has no row was not measured. */
struct cause_usage {
    uint64_t cause;        /* enum gc_cause */
    uint64_t minor_cpu_ns; /* a part of the minor phase */
    uint64_t major_cpu_ns; /* a part of the mark phase; for Gc.stat, of any */
    /* Added up over minor collections: the bytes of the stack that was running, the entries of the
     * remembered set, or the words that were promoted under weak keys. For Gc.stat, its pauses. */
    uint64_t load;
};

struct clue {
    uint64_t stack;
    uint64_t kind; /* enum clue_kind */
    uint64_t weight;
};

/* Every pause but followers, by wall time. */
struct pause_bucket {
    uint64_t floor_ns; /* see pause_bucket_floor_ns */
    uint64_t pauses;
};

struct cpu_samples {
    uint64_t stack;
    uint64_t samples;
    uint64_t weight; /* nanoseconds, or occurrences of the session's cpu_event */
};

struct event_count {
    uint64_t event;     /* string: perf's name for it */
    uint64_t is_scaled; /* the counter was multiplexed, so these are estimates */
    uint64_t total;     /* program and collector together */
    uint64_t by_phase[PHASE_COUNT];
};
