/* Finds the tight loop around an inline allocation site, such as that of List.rev. */
#pragma once

#include "x86_64/sites.h"

/* Lays out one short way from the site back to itself, with every other branch leading into the
 * original code. Returns false if there is none that leaves the stack and other sites alone. */
bool loop_plan(const struct span *code, const struct matched_site *site, struct plan_loop *out);
