/* Runs OCaml callbacks at the first safe point after a major cycle starts. Each domain has its own
 * alarms, and calls these while it holds its lock. */
#pragma once

#include <caml/mlvalues.h>

/* `root` is a Gcblame.alarm, kept alive until it is found deleted. */
void gcblame_alarms_add(value root);

/* Safe inside the collector. */
void gcblame_alarms_note_cycle_start(void);
