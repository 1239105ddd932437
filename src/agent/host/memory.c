/* The agent's memory lies far from the program's. OCaml 4 sweeps its heap in address order, so
 * even the holes that the kernel leaves around large mappings would change when it collects. For
 * the same reason the agent's own data stays under the 2 MB at which the kernel begins to align. */
#include "agent/host/host.h"
#include "wire/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE, ZEROS = MAP_PRIVATE | MAP_ANONYMOUS };

/* Only a hint: if something is there, the kernel chooses. */
static _Atomic uintptr_t next_address = 0x300000000000;

static _Atomic uint64_t zeroed_bytes;

static void *map(uintptr_t address, size_t size_bytes, long protection, long flags, long descriptor)
{
    long memory = system_call(SYS_mmap, address, size_bytes, protection, flags, descriptor, 0L);
    return memory < 0 ? NULL : (void *)memory;
}

static uintptr_t far_address(size_t size_bytes)
{
    return atomic_fetch_add(&next_address, roundup(size_bytes, 1 << 16));
}

static bool is_within_share(int resource, uint64_t size_bytes)
{
    uint64_t limit = host_limit(resource);
    return size_bytes <= limit / AGENT_SHARE_OF_LIMIT || !limit;
}

void *host_map_zeroed(size_t size_bytes)
{
    uint64_t total_bytes = zeroed_bytes + size_bytes;
    if (!is_within_share(RLIMIT_AS, total_bytes) || !is_within_share(RLIMIT_DATA, total_bytes)) {
        host_error = ENOMEM;
        return NULL;
    }
    zeroed_bytes += size_bytes;
    void *memory = map(far_address(size_bytes), size_bytes, READ_WRITE, ZEROS | MAP_NORESERVE, -1);
    if (memory)
        system_call(SYS_madvise, memory, size_bytes, MADV_NOHUGEPAGE); /* it is used sparsely */
    return memory;
}

const void *host_map_file(int descriptor)
{
    struct stat status;
    if (system_call(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH))
        return NULL;
    size_t size_bytes = (size_t)status.st_size;
    return map(far_address(size_bytes), size_bytes, PROT_READ, MAP_PRIVATE, descriptor);
}

void *host_map_at(uintptr_t hint, size_t size_bytes)
{
    return map(hint, size_bytes, READ_WRITE, ZEROS, -1);
}

void host_unmap(const void *start, size_t size_bytes)
{
    system_call(SYS_munmap, start, size_bytes);
}

void host_clear(void *start, size_t size_bytes)
{
    if (system_call(SYS_madvise, start, size_bytes, MADV_DONTNEED)) /* after mlockall */
        memset(start, 0, size_bytes);
}

void host_populate(const void *start, size_t size_bytes)
{
    system_call(SYS_madvise, start, size_bytes, MADV_POPULATE_WRITE);
}

bool host_protect_code(const void *start, size_t size_bytes, bool is_writable)
{
    long protection = PROT_READ | PROT_EXEC | (is_writable ? PROT_WRITE : 0);
    return system_call(SYS_mprotect, start, size_bytes, protection) == 0;
}

bool host_move_pages(const void *from, size_t size_bytes, uintptr_t to)
{
    long flags = MREMAP_MAYMOVE | MREMAP_FIXED;
    return system_call(SYS_mremap, from, size_bytes, size_bytes, flags, to) >= 0;
}

/* See proc(5) on pagemap. */
bool host_pages_are_unwritten(size_t first_page, size_t page_count)
{
    enum { IS_FILE_BIT = 61, IS_SWAPPED_BIT /* and above that, whether it is present */ };
    int pages = host_open("/proc/self/pagemap");
    bool is_intact = pages >= 0;
    for (size_t page = first_page, left = page_count; is_intact && left;) {
        uint64_t entries[512];
        size_t count = MIN(left, COUNT_OF(entries)), bytes = count * sizeof *entries;
        is_intact =
            system_call(SYS_pread64, pages, entries, bytes, page * sizeof *entries) == (long)bytes;
        for (size_t i = 0; is_intact && i < count; i++)
            is_intact = entries[i] >> IS_SWAPPED_BIT == 0 || entries[i] >> IS_FILE_BIT & 1;
        page += count;
        left -= count;
    }
    host_close(pages);
    return is_intact;
}

int host_create_shared_memory(size_t size_bytes)
{
    /* A memfd obeys the limit on file sizes, on pain of SIGXFSZ. */
    uint64_t limit = host_limit(RLIMIT_FSIZE);
    host_error = EFBIG;
    if (limit < size_bytes)
        return -1;
    long memory = system_call(SYS_memfd_create, "gcblame", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    long seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
    if (memory >= 0 && system_call(SYS_ftruncate, memory, size_bytes) == 0 &&
        system_call(SYS_fcntl, memory, F_ADD_SEALS, seals) == 0)
        return (int)memory;
    host_close((int)memory);
    return -1;
}

bool host_map_in_place(void *start, size_t size_bytes, int descriptor)
{
    long flags = MAP_FIXED | (descriptor < 0 ? ZEROS | MAP_NORESERVE : MAP_SHARED);
    return map((uintptr_t)start, size_bytes, READ_WRITE, flags, descriptor) != NULL;
}
