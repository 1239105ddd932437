/* The flags of the commands that read a profile or end with a report. */
#pragma once

#include "cli/command.h"
#include "output/options.h"

#include <stdio.h>

#define METRIC_CHOICES "gc|words|promoted|live|boxed|off-heap|cpu|collections"

/* Reads a flag whose choices are those. Leaves `*out` alone if the flag is absent. */
bool flag_metric(const struct arguments *arguments, const char *name, enum metric *out,
                 struct error *err);

/* --from, --to, --focus and --library. */
extern const struct flag selection_flags[];

/* --by, --sort, --top, --json and --editor. A command may list either list, or both. */
extern const struct flag report_flags[];

/* The result points into `arguments`. On failure there is nothing to free. */
bool selection_parse(struct selection *out, const struct arguments *arguments, struct error *err);
void selection_free(struct selection *selection);

/* Reads both lists. On failure there is nothing to free. */
bool report_options_parse(struct report_options *out, const struct arguments *arguments,
                          struct error *err);
void report_options_free(struct report_options *options);

/* Fits the text to `out` if that is a terminal. For a profile without lines, the default view is
 * the summary alone. Fails if the selection is empty or the view needs what was not recorded. */
bool report_print(FILE *out, const struct profile *profile, const struct report_options *options,
                  struct error *err);
