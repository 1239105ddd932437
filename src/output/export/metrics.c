#include "output/export/metrics.h"

#include "base/containers.h"
#include "base/macros.h"

static const struct export_metric table[METRIC_COUNT] = {
    [METRIC_GC_NS] = {"gc_time", "nanoseconds", 1, "GcNs", "GC time to blame in ns (estimate)"},
    [METRIC_WORDS] = {"alloc_space", "bytes", WORD_BYTES, "Words", "Words allocated"},
    [METRIC_DIRECT_WORDS] = {"direct_major_space", "bytes", WORD_BYTES, "Direct",
                             "Words allocated directly in the major heap"},
    [METRIC_PROMOTED_WORDS] = {"promoted_space", "bytes", WORD_BYTES, "Promoted",
                               "Words promoted (estimate)"},
    [METRIC_LIVE_WORDS] = {"inuse_space", "bytes", WORD_BYTES, "Live",
                           "Words live at the last major cycle (estimate)"},
    [METRIC_PEAK_LIVE_WORDS] = {"peak_inuse_space", "bytes", WORD_BYTES, "PeakLive",
                                "Words live at the peak (estimate)"},
    [METRIC_BOXED_WORDS] = {"boxed_space", "bytes", WORD_BYTES, "Boxed",
                            "Words of boxed numbers (estimate)"},
    [METRIC_OFF_HEAP_BYTES] = {"off_heap_space", "bytes", 1, "OffHeap", "Bytes outside the heap"},
    [METRIC_MINOR_COLLECTIONS] = {"minor_collections", "count", 1, "Minors",
                                  "Minor collections begun"},
    [METRIC_CPU] = {"cpu", "nanoseconds", 1, "CpuNs", "CPU time in ns (estimate)"},
};

struct export_metric export_metric_of(const struct profile *profile, enum metric metric)
{
    const char *event = profile->strings[profile->session.cpu_event];
    if (metric == METRIC_CPU && *event)
        return (struct export_metric){event, "count", 1, "CpuEvent", event};
    struct export_metric names = table[metric];
    arreach (process, profile->processes)
        if (metric == METRIC_WORDS && process->is_sampled)
            names.description = "Words allocated (estimate)";
    return names;
}

size_t export_metrics_measured(enum metric out[METRIC_COUNT], const struct analysis *analysis)
{
    bool has_blame = analysis->focused.value[METRIC_GC_NS] > 0;
    size_t count = 0;
    out[count++] = has_blame ? METRIC_GC_NS : METRIC_WORDS;
    out[count++] = has_blame ? METRIC_WORDS : METRIC_GC_NS;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (table[metric].pprof_type && metric != out[0] && metric != out[1] &&
            analysis_measures(analysis, metric))
            out[count++] = metric;
    return count;
}
