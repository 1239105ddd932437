/* Wrappers for every crossing between OCaml and C, and for C's memory outside the heap.
 * See alloc/c_words.h. */
#pragma once

#include "agent/patch/wrapper.h"

void wrappers_for_c_boundary(void *table[SYMBOL_WRAPPED_COUNT]);

/* Runs one of the runtime's ways from C into OCaml code. */
struct returned c_boundary_enter_ocaml(enum runtime_symbol symbol, WRAPPER_PARAMETERS);
