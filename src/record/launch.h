/* Starts a command with the agent preloaded. */
#pragma once

#include "base/error.h"
#include "record/options.h"
#include "wire/message.h"

#include <signal.h>

/* Returns the pid, or 0 with `*failure_status` set as for recorder_start. */
pid_t launch_command(const struct recorder_options *options, const struct recorder_key *key,
                     const sigset_t *signal_mask, int *failure_status, struct error *err);

/* Why a command ran without its agent ever being heard. Completes "Not profiled: ". */
const char *launch_explain_silence(const char *command);
