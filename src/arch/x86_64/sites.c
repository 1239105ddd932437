/* The code of an allocation: asmcomp/amd64/emit.mlp. */
#include "arch/planning.h"

#include "arch/x86_64/encode.h"

#include <string.h>

/* If [from, to) holds the bytes that end at `*address`, moves that back to their start. */
static bool step_back_over(const struct span *code, int64_t *address, const uint8_t *from,
                           const uint8_t *to)
{
    size_t size = (size_t)(to - from);
    const uint8_t *found = span_at(code, *address - (int64_t)size, size);
    if (!found || memcmp(found, from, size) != 0)
        return false;
    *address -= (int64_t)size;
    return true;
}

static int32_t read_int32(const uint8_t *bytes)
{
    int32_t number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

/* Where the `jmp` at `address` goes; -1 if there is none. */
static int64_t jump_target(const struct span *code, int64_t address)
{
    const uint8_t *jump = span_at(code, address, 2);
    if (jump && jump[0] == OPCODE_JUMP_SHORT)
        return address + 2 + (int8_t)jump[1];
    jump = span_at(code, address, 5);
    return jump && jump[0] == OPCODE_JUMP ? address + 5 + read_int32(jump + 1) : -1;
}

/*        sub $bytes, %r15                 stub: call caml_call_gc
 *        cmp young_limit(%r14), %r15            jmp resume          <- the return address
 *        jb stub
 * resume:                                                                                   */
static bool match_inline(const struct span *code, int64_t stub, int64_t resume, unsigned words,
                         uint8_t young_limit_offset, struct matched_site *out)
{
    uint8_t wanted[32];
    int64_t distance = stub - resume, start = resume;
    uint8_t *jump =
        encode_compare_with_limit(encode_subtract(wanted, words), REGISTER_R15, young_limit_offset);
    for (int is_short = 0; is_short <= (distance == (int8_t)distance); is_short++) {
        uint8_t *end = is_short
                           ? ENCODE(jump, 0x70 | IF_BELOW, (uint8_t)distance)
                           : encode_int32(ENCODE(jump, 0x0f, 0x80 | IF_BELOW), (int32_t)distance);
        if (step_back_over(code, &start, wanted, end)) {
            *out = (struct matched_site){{.words = (uint16_t)words, .form = SITE_INLINE},
                                         (uint32_t)start,
                                         (uint32_t)(jump - wanted),
                                         (uint32_t)resume,
                                         (uint32_t)stub};
            return true;
        }
    }
    return false;
}

/* `call caml_alloc1`, 2 or 3 for up to 4 words; else `sub $bytes, %r15; call caml_allocN`. */
static bool match_call(const struct span *code, int64_t call, int64_t routine, unsigned words,
                       struct matched_site *out)
{
    uint8_t wanted[8];
    int64_t start = call;
    bool is_short = words <= 4;
    struct trampoline trampoline = {(uint32_t)routine, (uint16_t)(is_short ? words : 0),
                                    is_short ? SITE_CALL : SITE_SUBTRACT_AND_CALL};
    *out = (struct matched_site){trampoline, (uint32_t)call, TRANSFER_BYTES,
                                 (uint32_t)(call + TRANSFER_BYTES), (uint32_t)routine};
    return is_short || step_back_over(code, &start, wanted, encode_subtract(wanted, words));
}

/* A stub that was not recognised must not be taken for a call to an allocating routine. */
static bool could_be_stub(const struct span *code, int64_t resume)
{
    const uint8_t *near = span_at(code, resume - 6, 6);
    return near &&
           ((near[0] == 0x0f && near[1] == (0x80 | IF_BELOW)) || near[4] == (0x70 | IF_BELOW));
}

bool site_match(const struct span *code, uint32_t return_address, unsigned words,
                uint8_t young_limit_offset, struct matched_site *out)
{
    int64_t call = (int64_t)return_address - 5;
    const uint8_t *bytes = span_at(code, call, 5);
    if (!bytes || bytes[0] != OPCODE_CALL)
        return false;
    int64_t resume = jump_target(code, return_address);
    int64_t routine = (int64_t)return_address + read_int32(bytes + 1);
    return resume >= 0 && could_be_stub(code, resume)
               ? match_inline(code, call, resume, words, young_limit_offset, out)
               : span_at(code, routine, 1) && match_call(code, call, routine, words, out);
}
