/* What to profile, as the commands that record are told. */
#pragma once

#include "cli/command.h"
#include "record/recorder.h"

/* --pid and --duration. */
extern const struct flag target_flags[];

/* How allocations are sampled, for the commands that count lines. */
extern const struct flag sampling_flags[];

/* --cpu with its companions, and --events. */
extern const struct flag cpu_flags[], event_flags[];

/* Fills in the target and the sampling of `out`, and leaves the rest. */
bool target_parse(struct recorder_options *out, const struct arguments *arguments,
                  struct error *err);

/* The status to exit with after a recording. If nothing could be profiled, says why first. */
int target_exit_status(const struct arguments *arguments, const struct profile *profile,
                       const struct recorder_result *result);
