/* Runs the command under several settings at once, each in its turn of 20 ms. A machine's speed
 * drifts from one second to the next, but hardly between two turns. */
#pragma once

#include "tune/runner.h"

#include <signal.h>

/* Tells the runs that are under way together apart, so that each can have its own files. */
#define TURNS_SLOT_VARIABLE "GCBLAME_SLOT"

/* As runner_run, for each of `asked`. Once `*signal_heard` is set, the runs get that signal. */
bool turns_run(struct runner *runner, const struct setting *asked, size_t count, struct run *runs,
               const volatile sig_atomic_t *signal_heard, struct error *err);
