/* The interface to the CPU is the headers of this folder. Each CPU has a folder that implements
 * them, and that nothing else includes:
 *
 *   planning.h      recognises the code of allocation sites and of the runtime   recorder
 *   surveying.h     lists what a function without a name refers to               recorder
 *   patching.h      writes the code that they are led to                         both
 *   stubs.h         the agent's assembly, and its system calls                   agent
 *   unwinding.h     registers, and what unwind tables leave out                  agent
 *   tracing.h       a thread that ptrace has stopped                             recorder
 *   copying.h       runs code in the copy that a snapshot reads                  recorder
 *   initialisers.h  reads a unit's top level, to name the values that it makes   recorder
 *
 * labels.h is shared by the CPUs. The CPU's types.h gives the constants and types that these use.
 * Other code reads no field of those types. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
#include "arch/x86_64/types.h"
#elif defined(__aarch64__)
#include "arch/aarch64/types.h"
#else
#error "gcblame does not know this CPU"
#endif
