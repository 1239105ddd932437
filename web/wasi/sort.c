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
void qsort_r(void *base, size_t nmemb, size_t size,
             int (*compar)(const void *, const void *, void *), void *arg)
{
    char *copy = memcpy(memory_resize(NULL, nmemb * size), base, nmemb * size);
    char **addresses = memory_zeroed(2 * nmemb, sizeof *addresses);
    for (size_t i = 0; i < nmemb; i++)
        addresses[i] = copy + i * size;
    sort_addresses(&(struct sort){compar, arg, addresses + nmemb}, addresses, nmemb);
    for (size_t i = 0; i < nmemb; i++)
        memcpy((char *)base + i * size, addresses[i], size);
    free(addresses);
    free(copy);
}

static int compare_plainly(const void *left, const void *right, void *context)
{
    return (*(int (**)(const void *, const void *))context)(left, right);
}

void qsort(void *base, size_t nmemb, size_t size, int (*compar)(const void *, const void *))
{
    qsort_r(base, nmemb, size, compare_plainly, &compar);
}
