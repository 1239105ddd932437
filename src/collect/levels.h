/* How much memory a process has at the end of an interval, and how much of it is live. */
#pragma once

#include "base/resident.h"
#include "collect/domain_reader.h"

#include <sys/types.h>

struct resident levels_read_resident(pid_t pid);

/* `seen_peak_bytes` is the kernel's peak as of the interval before, and is brought up to date. */
void levels_fill(struct usage *usage, struct domain_reader *const *domains,
                 struct resident resident, uint64_t *seen_peak_bytes);

/* Adds up each domain's last census by stack, to no more than the heap has ever held. */
void levels_fill_live(struct interval *interval, struct domain_reader *const *domains);
