#include "agent/patched_copy.h"

#include "base/macros.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A debugger, the loader or another library may have changed the code: see proc(5) on pagemap. */
static bool is_as_in_its_file(uintptr_t start, size_t size_bytes)
{
    enum { IS_FILE_BIT = 61, IS_SWAPPED_BIT /* and above that, whether it is present */ };
    int map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    bool is_intact = map >= 0;
    for (size_t page = start / PAGE_BYTES, left = size_bytes / PAGE_BYTES; is_intact && left;) {
        uint64_t entries[512];
        size_t count = MIN(left, COUNT_OF(entries)), bytes = count * sizeof *entries;
        is_intact = pread(map, entries, bytes, (off_t)(page * sizeof *entries)) == (ssize_t)bytes;
        for (size_t i = 0; is_intact && i < count; i++)
            is_intact = entries[i] >> IS_SWAPPED_BIT == 0 || entries[i] >> IS_FILE_BIT & 1;
        page += count;
        left -= count;
    }
    if (map >= 0)
        close(map);
    return is_intact;
}

bool patched_copy_install(const struct module *module, const struct generated_layout *layout)
{
    const struct plan *plan = module->plan;
    uintptr_t start = page_start(module->code_start);
    size_t size = plan_code_pages_bytes(plan);
    char *copy = (char *)plan + plan->patched_copy_offset;
    bool is_executable = !*module->loaded->l_name; /* a library's file may have been replaced */
    return plan->patched_copy_offset && is_executable &&
           (uintptr_t)module->common == module->bias + generated_usual_address(plan, layout) &&
           is_as_in_its_file(start, size) && mprotect(copy, size, PROT_READ | PROT_EXEC) == 0 &&
           mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != MAP_FAILED;
}
