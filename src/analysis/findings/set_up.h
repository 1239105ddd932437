/* GC time that comes from how the program is run, and from no line. */
#pragma once

#include "analysis/findings/finding.h"

/* Of FINDING_SYNC, where `part` is the share of its time that the busiest domain waits. */
enum { SYNC_OF_BUSY_DOMAINS, SYNC_WITH_IDLE_DOMAIN };

/* Of FINDING_SETTING, where `count` is its value. */
enum { SETTING_OF_MINOR_HEAP, SETTING_OF_OVERHEAD };

/* In FINDING_FREE_LIST, `count` is the nanoseconds that promoting a word takes. */
finding_detector find_waiting_domains, find_slow_free_list, find_tight_settings;
