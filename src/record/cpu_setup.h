/* Works out how much of --cpu and --events this machine allows. The rest becomes gaps. */
#pragma once

#include "record/options.h"
#include "wire/cpu.h"

/* Also fills in the session's part, and `event_names` with strings of the profile. */
struct cpu_settings cpu_setup(const struct recorder_options *options, struct profile *profile,
                              uint64_t event_names[MAX_EVENTS]);
