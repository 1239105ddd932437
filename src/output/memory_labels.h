/* The account of memory in words, for every format. The caller frees each result. */
#pragma once

#include "analysis/memory.h"

/* "heap 150 MB (live 64 MB), off-heap 220 MB, minor heap 2.1 MB, other 38 MB". */
char *label_memory_parts(const struct memory_account *account);

/* "Memory peaked at 410 MB: " and those; NULL if resident memory is unknown. */
char *label_memory_peak(const struct profile *profile, const struct memory_summary *memory,
                        bool names_program);
