#include "arch/patching.h"
#include "arch/x86_64/encode.h"
#include "base/macros.h"

bool code_is_within_reach(uintptr_t start, uintptr_t end)
{
    return end - start < INT32_MAX;
}

void *entry_patch_write(uint8_t *slot, const struct entry_patch *entry, uintptr_t bias,
                        const void *replacement, uint8_t patch[ENTRY_PATCH_MAX_BYTES])
{
    encode_far_jump(slot, (uintptr_t)replacement);
    encode_transfer(patch, entry->patch_bytes, entry->displaced.is_call ? OPCODE_CALL : OPCODE_JUMP,
                    bias + entry->address, (uintptr_t)slot);
    encode_moved_code(slot + ENTRY_SLOT_CODE_OFFSET, &entry->displaced.code, bias);
    return slot + ENTRY_SLOT_CODE_OFFSET;
}

uint32_t entry_patch_origin(const struct entry_patch *entry, size_t offset)
{
    offset -= MIN(offset, ENTRY_SLOT_CODE_OFFSET);
    return entry->displaced.is_call ? 0 : entry->address + MIN(offset, entry->displaced_bytes);
}

/* The CPU keeps its caches in step by itself. */
void code_was_written(const void *start, size_t size_bytes)
{
    (void)start, (void)size_bytes;
}
