/* 5.x announces the parts of its work to the runtime events, whether or not those are on. */
#pragma once

#include "agent/patch/wrapper.h"

void wrappers_for_events(void *table[SYMBOL_WRAPPED_COUNT]);
