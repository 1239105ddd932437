/* The memory that one domain shares with the recorder. It starts as zeros, and only the pages in
 * use cost anything. The program can overwrite it, so the agent keeps no pointer here and the
 * recorder copies what it reads, then validates it. */
#pragma once

#include "arch/stubs.h"
#include "base/gc_terms.h"
#include "wire/cpu.h"
#include "wire/ring.h"

#define SHARED_MAGIC 0x656d616c62636701ULL

enum {
    PROCESS_MAX_COUNTDOWNS = 1 << 24, /* enough for 256 MB of code */
    DOMAIN_MAX_COUNTERS = 1 << 17,
    PARAMETER_COUNT = 8,
};

/* Since this memory was shared. Each only grows. */
struct domain_totals {
    uint64_t minor_words, direct_words, promoted_words;
    uint64_t stopped_ns, finaliser_cpu_ns, agent_cpu_ns;
    uint64_t phase_cpu_ns[PHASE_COUNT];
    uint64_t untimed_pauses, lost_pauses, lost_samples, lost_fates, unprobed_stretches;
    uint64_t forks;
    struct cause_totals {
        uint64_t minor_cpu_ns, major_cpu_ns, load; /* as in struct cause_usage */
    } causes[CAUSE_COUNT];
    uint64_t measured_causes; /* a bit for each */
};

/* The pause that is going on, as of its last change of phase. For live views: none of it is in the
 * totals yet. */
struct pause_progress {
    _Atomic uint64_t start_ns; /* 0 outside a pause */
    uint64_t phase;            /* PHASE_COUNT for the agent's own work */
    uint64_t phase_start_ns, phase_start_thread_cpu_ns;
    uint64_t phase_cpu_ns[PHASE_COUNT];
};

/* The whole process, as this domain last saw it. Counts are since profiling began. */
struct process_view {
    uint64_t time_ns;
    uint64_t cpu_ns;
    uint64_t minor_collections, major_cycles, compactions;
    uint64_t heap_words, heap_peak_words;
    uint64_t last_resident_bytes, peak_resident_bytes; /* read as it leaves */
    uint64_t parameters[PARAMETER_COUNT]; /* s, o, O, a, i, M, m, n; UINT64_MAX if absent */
};

/* Added to a block's number: it names a counter of probes in place of a countdown. */
enum { COUNTER_OF_PROBES = 2 * PROCESS_MAX_COUNTDOWNS };

/* What one allocation point or one call to C has allocated, or the probes of one of its blocks. */
struct site_counter {
    uint32_t frame_id;
    uint32_t countdown; /* its position among the countdowns, plus 1; 0 for a call to C */
    union {
        _Atomic uint64_t armed; /* see counter_arm */
        uint64_t minor_words;
    };
    union {
        uint64_t lone_block_words; /* if that is all that the site allocates; else 0 */
        uint64_t direct_words;
        double minor_variance; /* of probes */
    };
    uint64_t off_heap_bytes;
};

/* Why an agent gave up, for when it could not even send the reason. */
enum silent_reason { SILENT_NONE, SILENT_RESOURCES, SILENT_SANDBOX };

struct shared_domain {
    uint64_t magic;
    uint64_t is_final;   /* the totals include every word: the domain or the program has ended */
    uint64_t is_leaving; /* with is_final: the program is about to exit or exec */
    uint64_t silent_reason;
    _Atomic uint64_t silent_children; /* that were forked, and could not reach the recorder */
    uint64_t is_dismissed; /* by a recorder that found a new seccomp filter, and cannot leave */
    struct domain_totals totals;
    struct process_view process;
    uint64_t stack_bytes; /* of the thread or fiber that ran at a recent collection */
    struct pause_progress pause;
    _Atomic uint32_t counter_count;

    /* A site's trampoline subtracts 1 from its countdown, and calls the agent below 0. */
    _Alignas(4096) _Atomic countdown_value countdowns[PROCESS_MAX_COUNTDOWNS];
    struct site_counter counters[DOMAIN_MAX_COUNTERS]; /* in order of first use */
    struct ring ring;
    struct shared_cpu cpu;
};

/* How often a site has run: `armed` / 2 less its countdown. While both are being changed `armed` is
 * odd and holds the count itself, so the count is right whenever the program is read or killed.
 * Returns 0 if the site is armed again and again faster than it can be read. */
static inline uint64_t counter_executions(const struct site_counter *counter,
                                          const _Atomic countdown_value *countdown)
{
    for (int tries = 0; tries < 16; tries++) {
        uint64_t armed = atomic_load_explicit(&counter->armed, memory_order_acquire);
        int64_t left = atomic_load_explicit(countdown, memory_order_acquire);
        if (armed == atomic_load_explicit(&counter->armed, memory_order_relaxed))
            return armed / 2 - (armed % 2 ? 0 : (uint64_t)left);
    }
    return 0;
}

/* Lets the site run `gap` times before it next calls the agent. */
static inline void counter_arm(struct site_counter *counter, _Atomic countdown_value *countdown,
                               countdown_value gap)
{
    uint64_t executions = counter_executions(counter, countdown);
    atomic_store_explicit(&counter->armed, 2 * executions + 1, memory_order_release);
    atomic_store_explicit(countdown, gap, memory_order_release);
    atomic_store_explicit(&counter->armed, 2 * (executions + (uint64_t)gap), memory_order_release);
}
