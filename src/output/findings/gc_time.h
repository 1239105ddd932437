/* The wordings of the findings about GC time. bench/remedies.py follows each remedy. */
#pragma once

#include "output/findings/sentence.h"

finding_wording word_promotion, word_direct_major, word_off_heap_pressure, word_explicit;
