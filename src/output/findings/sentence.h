/* What the wordings of findings share. */
#pragma once

#include "analysis/findings/finding.h"

#include <stdio.h>

/* Writes the cause and the place as a sentence, then a newline, then the remedy. */
typedef void finding_wording(FILE *out, const struct finding *finding);

/* "Index.add (index.ml:14)", or `otherwise` if there is no place. */
void sentence_place(FILE *out, const struct finding_place *place, const char *otherwise);
