#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Adds `later` to `sum`, as if it had been recorded straight after it. Takes its intervals; the
 * caller still frees it. Fails, changing nothing, if the two have CPU samples of different events.
 * `name` is for messages. */
bool profile_merge(struct profile *sum, struct profile *later, const char *name, struct error *err);
