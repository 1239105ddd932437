/* Collections that something other than the words allocated asked for. */
#pragma once

#include "analysis/findings/finding.h"

finding_detector find_forced_collections;
