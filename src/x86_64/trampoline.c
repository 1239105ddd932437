#include "x86_64/trampoline.h"

#include "x86_64/encode.h"

enum { FAR_JUMP_BYTES = 14, JUMP_IF_BYTES = 6 };

void trampoline_write_common(struct trampoline_writer *writer, void (*slow_path)(void))
{
    *encode_far_jump(writer->common, (uintptr_t)slow_path) = OPCODE_RETURN;
}

static uint8_t *write_allocation(uint8_t *at, const struct plan_site *site, uintptr_t bias,
                                 uint8_t limit)
{
    if (site->form == SITE_INLINE) {
        at = encode_compare_with_limit(encode_subtract(at, site->words), REGISTER_R15, limit);
        at = encode_jump_if(at, IF_NOT_BELOW, bias + site->resume);
        return encode_jump(at, bias + site->collect);
    }
    /* When the heap is full, the runtime's routine does it all again, and collects. */
    if (site->form == SITE_SUBTRACT_AND_CALL) {
        at = encode_compare_with_limit(at, REGISTER_R15, limit);
        return ENCODE(encode_jump_if(at, IF_BELOW, bias + site->collect), OPCODE_RETURN);
    }
    at = ENCODE(at, 0x4d, 0x8d, 0x5f, (uint8_t)(-8 * site->words)); /* lea -bytes(%r15), %r11 */
    at = encode_compare_with_limit(at, REGISTER_R11, limit);
    at = encode_jump_if(at, IF_BELOW, bias + site->collect);
    return ENCODE(at, 0x4d, 0x89, 0xdf, OPCODE_RETURN); /* mov %r11, %r15 */
}

uint8_t *trampoline_write(struct trampoline_writer *writer, const struct plan_site *site,
                          uint32_t countdown_offset)
{
    uint8_t *start = writer->hot;
    uint8_t *next = ENCODE(start, 0x65, 0xff, 0x0c, 0x25); /* decl %gs:countdown_offset */
    next = encode_int32(next, (int32_t)countdown_offset);
    next = encode_jump_if(next, IF_NEGATIVE, (uintptr_t)writer->cold);
    writer->hot = write_allocation(next, site, writer->bias, writer->young_limit_offset);

    uint8_t *cold = ENCODE(writer->cold, 0x4c, 0x8d, 0x1d); /* lea next(%rip), %r11 */
    writer->cold = encode_jump(encode_distance(cold, (uintptr_t)next), (uintptr_t)writer->common);
    return start;
}

uint32_t trampoline_countdown_offset(const uint8_t *next)
{
    uint32_t offset;
    memcpy(&offset, next - JUMP_IF_BYTES - sizeof offset, sizeof offset);
    return offset;
}

uintptr_t trampoline_exit(const uint8_t *common, const struct plan_site *site, uintptr_t bias)
{
    return site->form == SITE_INLINE ? bias + site->resume : (uintptr_t)common + FAR_JUMP_BYTES;
}

static void write_transfer(uint8_t *out, uint8_t opcode, uintptr_t from, const uint8_t *to)
{
    encode_int32(ENCODE(out, opcode), (int32_t)((uintptr_t)to - (from + PATCH_BYTES)));
}

void trampoline_patch(uint8_t out[PATCH_BYTES], const struct plan_site *site, uintptr_t bias,
                      const uint8_t *trampoline)
{
    uint8_t opcode = site->form == SITE_INLINE ? OPCODE_JUMP : OPCODE_CALL;
    write_transfer(out, opcode, bias + site->address, trampoline);
}

void *detour_write(uint8_t *at, const struct plan_detour *detour, uintptr_t bias,
                   const void *replacement, uint8_t patch[DETOUR_MAX_PATCH_BYTES])
{
    encode_far_jump(at, (uintptr_t)replacement);
    if (detour->is_call) /* an address-size prefix pads the call */
        write_transfer(ENCODE(patch, 0x67), OPCODE_CALL, bias + detour->address + 1, at);
    else
        write_transfer(patch, OPCODE_JUMP, bias + detour->address, at);

    uint8_t *original = at + DETOUR_CODE_OFFSET;
    memcpy(original, detour->code, detour->code_bytes);
    for (const struct plan_fixup *fixup = detour->fixups;
         fixup < detour->fixups + detour->fixup_count; fixup++)
        encode_int32(
            original + fixup->at,
            (int32_t)(bias + fixup->target - (uintptr_t)(original + fixup->instruction_end)));
    return original;
}
