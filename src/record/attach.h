/* Brings the agent into a running program, and takes its changes out again: see wire/attach.h. */
#pragma once

#include "record/processes.h"

/* For a static program that launch_command has left traced. It runs on either way. The message
 * completes "Not profiled: ". */
bool attach_at_start(struct processes *processes, struct listener *listener, pid_t pid,
                     struct error *err);

/* On success the program is among `processes`, whose time begins now. On failure it runs on, with
 * its code unchanged. */
bool attach_join(struct processes *processes, struct listener *listener, pid_t pid,
                 struct error *err);

/* Ends every process, having published its last totals and restored its code. Where that fails,
 * adds a gap; the agent then stands down by itself. */
void attach_leave_all(struct processes *processes, struct listener *listener);
