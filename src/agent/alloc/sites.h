/* Allocation by OCaml code. Trampolines do the counting; this is their slow path. */
#pragma once

#include "agent/domain/domain.h"
#include "agent/patch/modules.h"

/* Changes the count of an allocation point by one execution. Does nothing for other frames. */
void sites_recount(struct domain *domain, struct known_frame site, int change);
