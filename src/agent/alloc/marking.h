/* Learns whose blocks marking spends its time on. A few sampled blocks are looked at between
 * slices, and those that have been marked since share the time that has gone by. `now_ns` is the
 * domain's time spent marking. */
#pragma once

#include "agent/domain/domain.h"

/* Both before a slice. */
bool marking_is_due(struct domain *domain, uint64_t now_ns);
void marking_step(struct domain *domain, uint64_t now_ns);

/* With the world stopped, before the census. */
void marking_end(struct domain *domain, uint64_t now_ns);
