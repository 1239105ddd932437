/* Passes signals on to the launched program, once each.
 *
 * A signal sent to the whole process group, as Ctrl-C is, has reached the program already, and
 * nothing in a signal says how it was addressed. So a witness process sits in the group with
 * signals blocked: if it has the signal too, so has the program. */
#pragma once

#include "base/error.h"

#include <signal.h>

struct signals {
    sigset_t original_mask; /* for the program */
    int descriptor;         /* readable when one has come */
    int witness_socket;
    pid_t witness;
};

/* Holds back all signals, or with no program those that ask gcblame to end. On failure,
 * signals_close still applies. */
bool signals_open(struct signals *out, bool has_program, struct error *err);

/* Takes those that have come, and passes them to `program` if it is not 0. Returns the last one
 * that asks a process to end, or 0. */
int signals_take(struct signals *signals, pid_t program);

void signals_close(struct signals *signals);
