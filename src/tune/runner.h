/* Runs the user's command once under the recorder, with its output discarded. */
#pragma once

#include "base/error.h"
#include "tune/tuning.h"

struct runner {
    char *const *command;
    const char *prepare;      /* a shell command to run first, or NULL */
    const char *input;        /* a file for standard input, or NULL for none */
    const char *own_variable; /* the user's OCAMLRUNPARAM, or NULL */

    char *program; /* whose parameters count: chosen by the first run. Release with free() */
    int signal_heard;
    int failure_status; /* after a failure: 125, 126 or 127 */
};

/* False after a failure, or if `signal_heard`. A first run with nothing to tune is a failure. */
bool runner_run(struct runner *runner, const struct setting *asked, struct run *run,
                struct error *err);
