/* The scanning of roots, and where C code asks for more of the collector's work. */
#pragma once

#include "agent/patch/wrapper.h"

void wrappers_for_roots(void *table[SYMBOL_WRAPPED_COUNT]);

/* Calls a function of the runtime whose pressure on the collector is already counted. */
struct returned roots_make_custom_block(enum runtime_symbol symbol, WRAPPER_PARAMETERS);
