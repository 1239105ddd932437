/* A merge sort, as glibc's is: ties keep their order, and so fall as they do in the commands. */
#include "base/memory.h"
#include "glibc.h"

#include <string.h>

struct sort {
    size_t size_bytes;
    int (*compare)(const void *, const void *, void *);
    void *context;
    char *spare;
};

static void sort_items(const struct sort *sort, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t size_bytes = sort->size_bytes, left_bytes = count / 2 * size_bytes;
    char *right = items + left_bytes, *end = items + count * size_bytes;
    sort_items(sort, items, count / 2);
    sort_items(sort, right, count - count / 2);
    char *left = memcpy(sort->spare, items, left_bytes);
    for (char *out = items; out < right; out += size_bytes) {
        char **next = right < end && sort->compare(left, right, sort->context) > 0 ? &right : &left;
        memcpy(out, *next, size_bytes);
        *next += size_bytes;
    }
}

void qsort_r(void *items, size_t count, size_t size_bytes,
             int (*compare)(const void *, const void *, void *), void *context)
{
    struct sort sort = {size_bytes, compare, context, memory_resize(NULL, count / 2 * size_bytes)};
    sort_items(&sort, items, count);
    free(sort.spare);
}

static int compare_plainly(const void *left, const void *right, void *context)
{
    return (*(int (**)(const void *, const void *))context)(left, right);
}

void qsort(void *items, size_t count, size_t size_bytes, int (*compare)(const void *, const void *))
{
    qsort_r(items, count, size_bytes, compare_plainly, &compare);
}
