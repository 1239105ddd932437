/* The functions of Gc that collect, or walk the heap. */
#pragma once

#include "agent/patch/wrapper.h"

void wrappers_for_explicit_calls(void *table[SYMBOL_WRAPPED_COUNT]);
