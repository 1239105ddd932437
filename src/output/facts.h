/* What ran, in the words that head a report. */
#pragma once

#include "analysis/analysis.h"

/* "OCaml 5.3", "exit 0"...: an array for notes_free. Some may be empty. */
char **facts_of_run(const struct analysis *analysis);

/* The last process of the program that took most CPU time, which speaks for all; or NULL. */
const struct process *facts_main_process(const struct analysis *analysis);

/* As OCAMLRUNPARAM spells the first `count` of them. The caller frees it. */
char *facts_parameters(const struct gc_parameters *parameters, size_t count);

/* "s=256k o=120", or "". The caller frees it. */
char *facts_main_parameters(const struct analysis *analysis);
