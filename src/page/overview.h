#pragma once

#include "analysis/analysis.h"

/* Totals, findings, notes, programs, domains and the longest pauses. */
void page_reply_overview(const struct analysis *analysis);
