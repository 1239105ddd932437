/* The wordings of the findings about memory. tests/e2e/test_memory.py follows each remedy. */
#pragma once

#include "analysis/findings/unexplained.h"
#include "output/findings/sentence.h"

finding_wording word_leak, word_off_heap_leak, word_fiber_leak, word_fragmentation;

/* That memory grew for no reason that is known, and what can tell. NULL if it did not. The caller
 * frees it. */
char *memory_growth_note(const struct analysis *analysis, const struct unexplained_growth *growth);
