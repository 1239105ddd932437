#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Whether `ulimit -v` and `-d` of the process are so high that it will not miss the agent's memory.
 * The message completes "Not profiled: ". */
bool limits_leave_room(pid_t pid, struct error *err);
