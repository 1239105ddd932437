/* Takes threads on for --cpu and --events: each when it first enters OCaml, allocates or collects.
 * Without those flags none ever is. */
#pragma once

#include "agent/domain/domain.h"

/* Begins what the settings ask for, in a new process or for a new recorder. */
void watch_start(void);

/* Stops every timer and closes every counter, from any thread. */
void watch_stop(void);

/* In the child, in place of both. */
void watch_restart_after_fork(void);

/* Whenever the calling thread enters OCaml or changes phase. `activity` is an enum gc_phase,
 * CPU_IN_AGENT or CPU_IN_PROGRAM. */
void watch_note_activity(struct domain *domain, int activity);
