/* Wrappers that time the collector where its hooks are blind, and follow samples through it. */
#pragma once

#include "agent/patch/wrapper.h"

void wrappers_for_collector(void *table[SYMBOL_WRAPPED_COUNT]);
