/* What the analysis takes from glibc, and wasi-libc lacks. Every file of the engine begins with it.
 */
#pragma once

#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void qsort_r(void *base, size_t nmemb, size_t size,
             int (*compar)(const void *, const void *, void *), void *arg);

/* Memory has no pages here, so there is nothing to advise. */
#define getpagesize() 1
#define madvise(start, size_bytes, advice) ((void)(start))

/* The GNU one, which leaves its argument alone. */
#define basename(path) (strrchr(path, '/') ? strrchr(path, '/') + 1 : (path))
