#include "arch/patching.h"
#include "arch/x86_64/encode.h"
#include "arch/x86_64/loop_copy.h"

enum { MAX_PATCH_BYTES = 11 };

static void write_original(uint8_t *out, const struct site_patch *site)
{
    if (site->trampoline->form == SITE_INLINE)
        encode_compare_with_limit(encode_subtract(out, site->words), REGISTER_R15,
                                  site->young_limit_offset);
    else
        encode_transfer(out, TRANSFER_BYTES, OPCODE_CALL, site->address, site->trampoline->routine);
}

bool site_switch(uint8_t *at, const struct site_patch *site, bool to_patched)
{
    uint8_t original[MAX_PATCH_BYTES], patch[MAX_PATCH_BYTES];
    write_original(original, site);
    encode_transfer(patch, site->patch_bytes, site->is_in_loop ? OPCODE_JUMP : OPCODE_CALL,
                    site->address, site->target + (site->is_in_loop ? LOOP_ENTRY_OFFSET : 0));
    if (memcmp(at, to_patched ? original : patch, site->patch_bytes) != 0)
        return false;
    memcpy(at, to_patched ? patch : original, site->patch_bytes);
    return true;
}
