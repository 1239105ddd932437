/* Runs OCaml callbacks at the first safe point after a major cycle starts. Each domain has its own
 * alarms, and calls these while it holds its lock. */
#pragma once

#include <caml/mlvalues.h>

/* `alarm` is a Gcblame.alarm. It stays a root until it is found deleted. */
void gcblame_alarms_add(value alarm);

/* Safe inside the collector. */
void gcblame_alarms_note_cycle_start(void);
