#include "agent/hooks/digest.h"

#include "agent/session/session.h"

#include <string.h>

/* caml_md5_block(digest, data, size) */
WRAPPER(digest_block)
{
    const struct module *module = modules_find_frame(arg2).module;
    if (!module || !module->is_patched || arg3 > module->code_end - arg2)
        return CALL_ORIGINAL(SYMBOL_DIGEST_BLOCK);

    size_t size = module->code_end - module->code_start;
    uint8_t *copy = host_map_zeroed(size);
    if (copy) {
        patching_restore_in_copy(module, memcpy(copy, (const void *)module->code_start, size));
        arg2 += (uintptr_t)copy - module->code_start;
    }
    struct returned result = CALL_ORIGINAL(SYMBOL_DIGEST_BLOCK);
    if (copy)
        host_unmap(copy, size);
    return result;
}

void wrappers_for_digest(void *table[SYMBOL_WRAPPED_COUNT])
{
    table[SYMBOL_DIGEST_BLOCK] = digest_block;
}
