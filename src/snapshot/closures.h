#pragma once

#include "snapshot/code.h"

/* Names the closures of the function that begins there. One that neither allocates nor makes a call
 * but in tail position has no line of its own, so it gets the line that allocates its closure. */
struct heap_place closure_place(struct code *code, uint64_t function);
