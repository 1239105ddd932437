/* Marshal.Closures names code by its digest, which must be the same with gcblame and without. */
#pragma once

#include "agent/patch/wrapper.h"

void wrappers_for_digest(void *table[SYMBOL_WRAPPED_COUNT]);
