/* Why a running process cannot be attached to, as far as /proc tells. Each message gives the cause
 * and the remedy, and completes "cannot attach to PID: ". */
#pragma once

#include "ptrace/tracee.h"

#define OBSTACLE_STATIC "it is statically linked, and not an OCaml program"
#define OBSTACLE_PACKED "it is packed with UPX; profile a copy that upx -d has unpacked"

/* Returns false if there is one. Does not touch the process. */
bool obstacles_check(pid_t pid, struct error *err);

/* Those that remain if it need not load the agent, or reach gcblame. */
bool obstacles_check_remote_calls(pid_t pid, struct error *err);

/* After the kernel has refused to trace it with `cause`, an errno. Returns false. */
bool obstacles_explain_refusal(pid_t pid, int cause, struct error *err);

/* After a stop or a remote call has failed, and if no file holds a runtime. These return false. */
bool obstacles_explain_failure(const struct tracee *tracee, struct error *err);
bool obstacles_explain_no_runtime(const struct address_space *space, struct error *err);
