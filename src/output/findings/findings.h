/* Findings in words, for every format. */
#pragma once

#include "analysis/findings/findings.h"

/* "promotion", "deep_stack"...: `kind` in JSON. */
const char *finding_kind_name(enum finding_kind kind);

/* The cause and the place, then `separator`, then the remedy. The caller frees it. */
char *finding_text(const struct finding *finding, char separator);

/* The texts of those that a first screen shows, to be released with notes_free. */
char **findings_as_hints(const struct finding *findings);
