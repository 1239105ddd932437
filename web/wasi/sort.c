/* A merge sort, as glibc's is: ties keep their order, and so fall as they do in the commands. */
#include "base/memory.h"
#include "glibc.h"

#include <string.h>

struct sort {
    int (*compare)(const void *, const void *, void *);
    void *context;
    char **spare;
};

static void sort_addresses(const struct sort *sort, char **items, size_t count)
{
    if (count < 2)
        return;
    char **right = items + count / 2, **end = items + count, **left = sort->spare;
    sort_addresses(sort, items, count / 2);
    sort_addresses(sort, right, count - count / 2);
    for (size_t i = 0; i < count / 2; i++)
        left[i] = items[i];
    for (char **out = items; out < right; out++)
        *out = right < end && sort->compare(*left, *right, sort->context) > 0 ? *right++ : *left++;
}

/* Rows are large, so each is moved only once its place is known. */
void qsort_r(void *items, size_t count, size_t size_bytes,
             int (*compare)(const void *, const void *, void *), void *context)
{
    char *copy = memcpy(memory_resize(NULL, count * size_bytes), items, count * size_bytes);
    char **addresses = memory_zeroed(2 * count, sizeof *addresses);
    for (size_t i = 0; i < count; i++)
        addresses[i] = copy + i * size_bytes;
    sort_addresses(&(struct sort){compare, context, addresses + count}, addresses, count);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * size_bytes, addresses[i], size_bytes);
    free(addresses);
    free(copy);
}

static int compare_plainly(const void *left, const void *right, void *context)
{
    return (*(int (**)(const void *, const void *))context)(left, right);
}

void qsort(void *items, size_t count, size_t size_bytes, int (*compare)(const void *, const void *))
{
    qsort_r(items, count, size_bytes, compare_plainly, &compare);
}
