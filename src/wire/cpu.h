/* CPU samples and event counts: what the recorder asks for, and what comes back. */
#pragma once

#include "base/gc_terms.h"
#include "base/macros.h"
#include "wire/ring.h"

#include <linux/perf_event.h>
#include <sys/stat.h>

enum { MAX_EVENTS = 8, CPU_MAX_FRAMES = 4096 };

/* Beside the collector's phases: the agent's own work, and everything else. */
enum { CPU_IN_AGENT = PHASE_COUNT, CPU_IN_PROGRAM };

struct event_kind {
    uint64_t config;
    uint32_t type;
    uint32_t is_user_only;
};

struct cpu_settings {
    uint32_t hz; /* 0 for no samples */
    uint32_t is_event_driven;
    struct event_kind driver;
    uint32_t is_filtered; /* the recorder opened these events under a seccomp filter */
    uint32_t event_count;
    struct event_kind events[MAX_EVENTS];
};

/* What a counter reads as. The times differ if it had to share the hardware. */
struct event_value {
    uint64_t count, enabled_ns, running_ns;
};

/* A counter of one thread. */
static inline struct perf_event_attr event_attributes(const struct event_kind *kind)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = kind->type,
        .config = kind->config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_kernel = kind->is_user_only != 0,
        .exclude_hv = kind->is_user_only != 0,
    };
}

/* A counter of one thread and of all the threads that descend from it. */
static inline struct perf_event_attr event_attributes_with_threads(const struct event_kind *kind)
{
    struct perf_event_attr attributes = event_attributes(kind);
    attributes.inherit = attributes.inherit_thread = 1;
    return attributes;
}

static inline struct perf_event_attr event_attributes_of_driver(const struct cpu_settings *settings)
{
    struct perf_event_attr attributes = event_attributes(&settings->driver);
    attributes.freq = 1;
    attributes.sample_freq = settings->hz;
    return attributes;
}

/* Each record in a CPU ring is a fixed part, then 64-bit items. */
enum cpu_record_type { CPU_RECORD_SAMPLE = 1, CPU_RECORD_OBJECT };

/* An item with this bit is a frame id. Any other is an address within an instruction. */
#define CPU_ITEM_IS_FRAME_ID (1ULL << 63)

/* Items: the stack, innermost first. */
struct cpu_sample_record {
    uint32_t type, item_count;
    uint64_t weight;
    uint32_t activity;    /* enum gc_phase, CPU_IN_AGENT or CPU_IN_PROGRAM */
    uint16_t is_in_agent; /* even if the collector has called it */
    uint16_t is_cut;
};

/* A loaded file, sent before any address in it. Items: its path, padded with zeros. */
struct cpu_object_record {
    uint32_t type, item_count;
    uint64_t start, end, bias;
    uint64_t device, inode, modified_ns; /* 0 if it has no file */
};

static inline uint64_t cpu_modified_ns(const struct stat *file)
{
    return (uint64_t)file->st_mtim.tv_sec * NS_PER_S + (uint64_t)file->st_mtim.tv_nsec;
}

/* One domain's. Any of its threads may write here, even one that does not hold its lock. */
struct shared_cpu {
    _Atomic uint64_t lost_samples;
    _Atomic uint64_t sampling_ns; /* outside pauses */
    struct event_value by_phase[MAX_EVENTS][PHASE_COUNT];
    struct ring ring;
};
