#pragma once

#include "analysis/groups.h"

/* Totals, findings, notes, programs, domains and the longest pauses. `callers` are as
 * findings_find_among wants them. */
void page_reply_overview(const struct analysis *analysis, const struct groups *callers);
