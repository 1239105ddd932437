/* Wrappers for what the runtime tells Gc.Memprof, whether or not that is on. */
#pragma once

#include "agent/patch/wrapper.h"

void wrappers_for_memprof(void *table[SYMBOL_WRAPPED_COUNT]);
