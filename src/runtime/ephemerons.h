/* What ephemerons and weak tables are costing the collector, told from its state. */
#pragma once

#include "runtime/state.h"

/* Call as a minor collection begins: about how many young words they hold. */
uint64_t ephemerons_young_words(const struct runtime *runtime, struct caml_state *state);

/* 4.x: whether the collector's next work is on them. 4.11 hides that while it marks. */
bool ephemerons_are_next(const struct runtime *runtime, struct caml_state *state);
