#include "agent/mapping.h"

#include "base/macros.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Only a hint: if something is there, the kernel chooses. */
static _Atomic uintptr_t next_address = 0x300000000000;

static void *map_far(size_t size_bytes, int protection, int flags, int descriptor)
{
    uintptr_t hint = atomic_fetch_add(&next_address, roundup(size_bytes, 1 << 16));
    void *memory = mmap((void *)hint, size_bytes, protection, MAP_PRIVATE | flags, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *mapping_zeroed(size_t size_bytes)
{
    void *memory = map_far(size_bytes, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (memory)
        madvise(memory, size_bytes, MADV_NOHUGEPAGE); /* it is used sparsely */
    return memory;
}

const void *mapping_of_file(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) ? NULL
                                      : map_far((size_t)status.st_size, PROT_READ, 0, descriptor);
}
