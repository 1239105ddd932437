/* Takes hold of a child that is about to exec, and runs the new program as far as some address. If
 * gcblame dies meanwhile, so may the child, which has not yet begun its work. */
#pragma once

#include "ptrace/tracee.h"

/* Before the child execs. Sets errno on failure. */
bool traced_start_seize(pid_t child);

/* False if the child has ended instead; its status is left to be collected. */
bool traced_start_await_exec(pid_t child);

/* For a tracee whose space is open. Leaves its one thread stopped there, for tracee_release. */
bool traced_start_run_to(struct tracee *tracee, uint64_t address);

/* In the place of traced_start_run_to. */
void traced_start_let_go(pid_t child);
