/* The report as text, or as lines for an editor. */
#pragma once

#include "output/options.h"

#include <stdio.h>

/* Tables are cut to fit `columns`; with 0, nothing is cut. Fails if the view needs what was not
 * recorded. */
bool report_text_write(FILE *out, size_t columns, const struct analysis *analysis,
                       const struct report_options *options, struct error *err);
