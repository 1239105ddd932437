/* A profile and a selection as bytes, from the command that writes a page to the engine inside it.
 * Both ends are built from the same source, so there is no version, and nothing is checked. */
#pragma once

#include "analysis/selection.h"

/* An stb_ds array. The profile is one that spread_profile has been through. */
uint8_t *pack_write(const struct profile *profile, const struct selection *selection);

/* The selection's strings stay in `bytes`. */
void pack_read(struct profile *profile, struct selection *selection, const uint8_t *bytes);
