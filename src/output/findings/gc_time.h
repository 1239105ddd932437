/* The wordings of the findings about GC time. bench/remedies.py follows each remedy. */
#pragma once

#include "output/findings/sentence.h"

finding_wording word_promotion, word_direct_major, word_boxing, word_off_heap_pressure,
    word_forced_minor, word_explicit, word_compaction, word_deep_stack, word_global_roots,
    word_remembered_set, word_ephemerons, word_weak, word_finalisers, word_sync, word_free_list,
    word_setting, word_spread;
