#pragma once

#include "analysis/analysis.h"

/* What each track shows in each slice. */
void page_reply_timeline(const struct analysis *analysis);

/* Each phase's share of CPU time. */
void page_reply_phases(const struct totals *totals);

/* When it began, its length and its main phase. */
void page_reply_pause(const struct pause *pause);
