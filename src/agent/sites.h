/* Allocation by OCaml code. Trampolines do the counting; this is their slow path. */
#pragma once

#include "agent/domain.h"

/* A site has run for the first time, or is due for a sample. Called by stub_site_slow_path. */
void sites_on_countdown(struct domain *domain, struct site_registers *registers);

/* The site that called the collector will not get its block after all: a signal handler or a
 * finaliser has raised an exception. Does nothing if the caller is no site. */
void sites_uncount_caller(struct domain *domain);
