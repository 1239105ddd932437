/* Lines whose blocks reach the major heap. */
#pragma once

#include "analysis/findings/finding.h"

finding_detector find_costly_allocation;
