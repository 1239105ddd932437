/* Allocation by OCaml code. Trampolines do the counting; this is their slow path. */
#pragma once

#include "agent/domain.h"
#include "agent/modules.h"

/* A site has run for the first time, or is due for a sample. Called by stub_site_slow_path. */
void sites_on_countdown(struct domain *domain, struct site_registers *registers);

/* Changes the count of an allocation point by one execution. Does nothing for other frames. */
void sites_recount(struct domain *domain, struct known_frame site, int change);
