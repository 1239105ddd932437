/* Marshal.Closures names code by its digest, which must be the same with gcblame and without. */
#include "agent/mapping.h"
#include "agent/wrappers.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* caml_md5_block(digest, data, size) */
WRAPPER(digest_block)
{
    const struct module *module = modules_find_frame(arg2).module;
    if (!module || !module->is_patched || arg3 > module->code_end - arg2)
        return CALL_ORIGINAL(SYMBOL_DIGEST_BLOCK);

    int saved_errno = errno;
    size_t size = module->code_end - module->code_start;
    uint8_t *copy = mapping_zeroed(size);
    if (copy) {
        patching_restore_in_copy(module, memcpy(copy, (const void *)module->code_start, size));
        arg2 += (uintptr_t)copy - module->code_start;
    }
    struct returned result = CALL_ORIGINAL(SYMBOL_DIGEST_BLOCK);
    if (copy)
        munmap(copy, size);
    errno = saved_errno;
    return result;
}

void wrappers_for_digest(void *table[SYMBOL_WRAPPED_COUNT])
{
    table[SYMBOL_DIGEST_BLOCK] = digest_block;
}
