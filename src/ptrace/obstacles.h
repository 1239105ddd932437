/* Why a running process cannot be attached to, as far as /proc tells. Each message gives the cause
 * and the remedy, and completes "cannot attach to PID: ". */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Returns false if there is one. Does not touch the process. */
bool obstacles_check(pid_t pid, struct error *err);

/* Whether the process would find the same file at `path` as we do. */
bool obstacles_check_file(pid_t pid, const char *path, struct error *err);

/* After the kernel has refused to trace it with `cause`, an errno. Returns false. */
bool obstacles_explain_refusal(pid_t pid, int cause, struct error *err);
