#include "output/options.h"

bool report_check_measured(const struct analysis *analysis, enum metric metric, struct error *err)
{
    if (analysis_measures(analysis, metric))
        return true;
    if (metric == METRIC_TRUE_COST_NS && analysis_measures(analysis, METRIC_CPU))
        return error_set(err, "true cost needs samples of CPU time, and these are of an event; "
                              "record with --cpu alone");
    if (metric == METRIC_CPU || metric == METRIC_TRUE_COST_NS)
        return error_set(err, analysis->profile->session.cpu_samples_hz
                                  ? "there are no CPU samples here; record a longer run"
                                  : "this profile has no CPU samples; record with --cpu");
    if (!analysis->summary.has_lines)
        return error_set(err,
                         "this profile has totals but no lines; lines come from gcblame record "
                         "or gcblame run, on a native-code program");
    if (metric == METRIC_BOXED_WORDS)
        return error_set(err,
                         "no allocation was sampled, so boxed numbers are unknown; record with "
                         "a smaller --sample-words");
    return error_set(err,
                     "no major cycle finished here, so live words are unknown; record a longer "
                     "run, or call Gc.full_major where they matter");
}

bool report_explain_no_snapshot(struct error *err)
{
    return error_set(err, "there is no heap snapshot here; take one with gcblame heap, or record "
                          "with --heap");
}
