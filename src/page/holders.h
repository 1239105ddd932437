#pragma once

#include "analysis/analysis.h"

/* The snapshot that `report --by holder` shows, as a tree. Replies with nothing if there is none.
 */
void page_reply_holders(const struct analysis *analysis);
