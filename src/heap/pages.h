/* Memory for arrays with an entry for each block of a heap: zeroed, in huge pages where the kernel
 * has them, and grown without copying. Running out ends gcblame, as in base/memory.h. */
#pragma once

#include <stddef.h>

/* `pages` may be NULL, with `old_bytes` 0. Untouched pages take no memory. */
void *pages_resize(void *pages, size_t old_bytes, size_t new_bytes);
void pages_free(void *pages, size_t size_bytes);

#define PAGES_NEW(type, count) ((type *)pages_resize(NULL, 0, (count) * sizeof(type)))
#define PAGES_FREE(array, count) pages_free(array, (count) * sizeof *(array))

/* Doubles an array whose length is the variable `capacity`. */
#define PAGES_GROW(array, capacity)                                                                \
    do {                                                                                           \
        size_t grown = (capacity) ? 2 * (size_t)(capacity) : 4096;                                 \
        (array) = pages_resize(array, (capacity) * sizeof *(array), grown * sizeof *(array));      \
        (capacity) = grown;                                                                        \
    } while (0)
