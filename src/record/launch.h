/* Starts the command, with the agent preloaded. */
#pragma once

#include "base/error.h"
#include "record/options.h"
#include "wire/message.h"

#include <signal.h>

struct launched {
    pid_t pid;
    bool is_traced;      /* it is static, and waits for attach_at_start */
    const char *silence; /* why it is not profiled, should it never report */
};

/* On failure the pid is 0, and `*failure_status` is changed if the command is to blame. */
struct launched launch_command(const struct recorder_options *options,
                               const struct recorder_key *key, const sigset_t *signal_mask,
                               int *failure_status, struct error *err);
