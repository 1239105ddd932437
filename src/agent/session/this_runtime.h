/* The OCaml runtime of the process that the agent is in. */
#pragma once

#include "runtime/state.h"
#include "wire/plan.h"

/* Before the agent is active. `bias` is that of the runtime's file. Returns false if the program
 * does not let its domain states be found. */
bool this_runtime_learn(const struct plan_runtime *planned, uintptr_t bias);

const struct runtime *this_runtime(void);
