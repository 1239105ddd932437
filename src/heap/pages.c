#include "heap/pages.h"

#include "base/macros.h"
#include "base/memory.h"

#include <sys/mman.h>

void *pages_resize(void *pages, size_t old_bytes, size_t new_bytes)
{
    new_bytes = MAX(new_bytes, 1);
    void *resized = pages ? mremap(pages, MAX(old_bytes, 1), new_bytes, MREMAP_MAYMOVE)
                          : mmap(NULL, new_bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (resized == MAP_FAILED)
        memory_run_out();
    madvise(resized, new_bytes, MADV_HUGEPAGE);
    return resized;
}

void pages_free(void *pages, size_t size_bytes)
{
    if (pages)
        munmap(pages, MAX(size_bytes, 1));
}
