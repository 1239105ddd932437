/* Growable arrays and hash maps: stb_ds, allocating through base/memory.h. */
#pragma once

#include "base/memory.h"

#define STBDS_REALLOC(context, block, size) memory_resize(block, size)
#define STBDS_FREE(context, block) free(block)
#include <stb/stb_ds.h>

/* Declares `item`, a pointer to each element in turn. The loop must not grow the array. */
#define arreach(item, array)                                                                       \
    for (__typeof__(*(array)) *item = (array); item && item < (array) + arrlen(array); item++)

#define arrsort(array, compare)                                                                    \
    ((array) ? qsort(array, arrlenu(array), sizeof *(array), compare) : (void)0)
