/* The sentences that end a report, shared by its text and its JSON. */
#pragma once

#include "analysis/analysis.h"

/* Each returns an stb_ds array, to be released with notes_free. */

/* But for this one sentence, which the caller frees: how to get more samples. */
char *notes_more_samples(const struct analysis *analysis);

/* What was not profiled or not located, and why: one sentence for each reason. */
char **notes_limits(const struct analysis *analysis);

/* Those limits, and the profile's gaps. */
char **notes_missing(const struct analysis *analysis);

void notes_free(char **notes);
