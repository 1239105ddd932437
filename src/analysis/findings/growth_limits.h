/* When growth of memory is worth a finding. */
#pragma once

#include "profile/profile.h"

/* Whether the process would have run on. One that comes to its own end cannot grow for ever. */
bool process_is_open_ended(const struct profile *profile, uint64_t process);

/* `grown_bytes` is of all its causes together. */
bool growth_matters(const struct profile *profile, uint64_t process, double grown_bytes,
                    double resident_bytes);
