/* Brings the agent's parts up, in a program that starts or that is attached to. */
#pragma once

#include "wire/message.h"

/* Introduces the program to the recorder and builds all that profiling needs, changing none of the
 * program's code. Returns false, having given the recorder the reason, if it cannot be profiled. */
bool start_prepare(const struct recorder_key *recorder, bool is_attached);

/* Patches the program. No other thread may be running OCaml code or the runtime. */
bool start_activate(void);

/* Both, in a program whose runtime has not started. */
bool start_launched(const struct recorder_key *recorder);

/* Completes "Not profiled: ". */
#define START_BINDING_TAKEN "it uses " ARCH_STUB_BINDING " itself; --sampled still works"
