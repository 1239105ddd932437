/* Times what the collector does for other reasons than the words allocated: see enum gc_cause.
 * These parts of a phase are brief, so they go by the wall clock, which takes no system call. */
#pragma once

#include "agent/domain/domain.h"

#define NO_CAUSE CAUSE_COUNT

/* From now on the time of `phase` is for `cause`. Returns the one before. */
enum gc_cause causes_switch(struct domain *domain, enum gc_cause cause, enum gc_phase phase);

/* For time that turns out, when it is over, to have been for that cause. */
void causes_add_major(struct domain *domain, enum gc_cause cause, uint64_t wall_ns);

void causes_begin_minor_collection(struct domain *domain);

/* Publishes the causes of the pause, and completes its record. */
void causes_end_pause(struct domain *domain, struct pause_record *record, bool is_gc_stat);
