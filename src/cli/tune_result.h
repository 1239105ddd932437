/* What `gcblame tune` prints. */
#pragma once

#include "tune/tuning.h"

#include <stdio.h>

struct tune_result {
    const struct tuning *tuning;
    const char *command;
    const char *own_variable; /* the user's OCAMLRUNPARAM, or NULL */
};

/* What the user should know besides the table, as sentences: an stb_ds array. The caller frees it
 * and them. */
char **tune_result_notes(const struct tune_result *result);

void tune_result_print_text(FILE *out, const struct tune_result *result);
void tune_result_print_json(FILE *out, const struct tune_result *result);
