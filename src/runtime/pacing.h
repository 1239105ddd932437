/* Why the collector is about to run, told from the state that its own decisions leave. */
#pragma once

#include "base/gc_terms.h"
#include "runtime/state.h"

/* Call as a minor collection begins. */
enum gc_reason pacing_minor_reason(const struct runtime *runtime, struct caml_state *state);

/* Call before a major slice, which zeroes the pacer's inputs. `heap_words` is the major heap's. */
enum gc_reason pacing_slice_reason(const struct runtime *runtime, struct caml_state *state,
                                   uint64_t heap_words);
