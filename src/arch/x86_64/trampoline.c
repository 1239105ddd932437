#include "arch/patching.h"
#include "arch/stubs.h"
#include "arch/x86_64/encode.h"
#include "arch/x86_64/loop_copy.h"

enum { FAR_JUMP_BYTES = 14 };

void trampoline_write_common(const struct trampoline_context *context, void (*slow_path)(void))
{
    /* clc: an inline site then finds that the heap had room. */
    ENCODE(encode_far_jump(context->common, (uintptr_t)slow_path), 0xf8, OPCODE_RETURN);
}

const uint8_t *trampoline_exit(const uint8_t *common)
{
    return common + FAR_JUMP_BYTES;
}

bool trampoline_follows_subtraction(const struct trampoline *trampoline)
{
    return trampoline->form == SITE_SUBTRACT_AND_CALL;
}

static uint8_t *write_allocation(const struct trampoline_context *context, uint8_t *at,
                                 const struct trampoline *trampoline)
{
    uint8_t limit = context->young_limit_offset;
    if (trampoline->form == SITE_INLINE) { /* the site's own jump follows */
        at = encode_compare_with_limit(encode_subtract(at, trampoline->words), REGISTER_R15, limit);
        return ENCODE(at, OPCODE_RETURN);
    }
    /* When the heap is full, the runtime's routine does it all again, and collects. */
    uintptr_t routine = context->bias + trampoline->routine;
    if (trampoline->form == SITE_SUBTRACT_AND_CALL) {
        at = encode_compare_with_limit(at, REGISTER_R15, limit);
        return ENCODE(encode_jump_if(at, IF_BELOW, routine), OPCODE_RETURN);
    }
    at = ENCODE(at, 0x4d, 0x8d, 0x5f, (uint8_t)(-8 * trampoline->words)); /* lea -n(%r15), %r11 */
    at = encode_jump_if(encode_compare_with_limit(at, REGISTER_R11, limit), IF_BELOW, routine);
    return ENCODE(at, 0x4d, 0x89, 0xdf, OPCODE_RETURN); /* mov %r11, %r15 */
}

static uint8_t *write_way_to_slow_path(const struct trampoline_context *context, uint8_t *at,
                                       const uint8_t *next)
{
    at = encode_distance(ENCODE(at, 0x4c, 0x8d, 0x1d), (uintptr_t)next); /* lea next(%rip), %r11 */
    return encode_jump(at, (uintptr_t)context->common);
}

void trampoline_write(const struct trampoline_context *context, uint8_t *at,
                      const struct trampoline *trampoline)
{
    at = ENCODE(at, 0x44, 0x8b, 0x1c, 0x24); /* mov (%rsp), %r11d */
    at = encode_int32(ENCODE(at, 0x41, 0x81, 0xeb), (int32_t)context->code_start); /* sub */
    at = ENCODE(at, 0x41, 0xc1, 0xeb, COUNTDOWN_SHIFT);                            /* shr */
    at = ENCODE(at, 0x65, 0x66, 0x42, 0xff, 0x0c, 0x5d); /* decw %gs:offset(, %r11, 2) */
    at = encode_int32(at, (int32_t)context->countdowns_offset);
    uint8_t *next = ENCODE(at, 0x70 | IF_NEGATIVE, 0);
    uint8_t *end = write_allocation(context, next, trampoline);
    next[-1] = (uint8_t)(end - next);
    write_way_to_slow_path(context, end, next);
}

/* movswl %gs:offset, %r11d */
static uint8_t *write_countdown_load(uint8_t *at, int32_t offset)
{
    return encode_int32(ENCODE(at, 0x65, 0x44, 0x0f, 0xbf, 0x1c, 0x25), offset);
}

/* The countdown stays in r11, so that no turn waits for the last one's store. */
void loop_copy_write(const struct trampoline_context *context, uint8_t *place,
                     const struct moved_loop *loop, uint32_t countdown)
{
    enum { WAY_TO_SLOW_PATH_BYTES = 12 };
    struct loop_copy *at = (struct loop_copy *)place;
    *at = (struct loop_copy){.magic = LOOP_COPY_MAGIC, .bias = context->bias, .map = loop->map};
    encode_moved_code(at->code, &loop->code, context->bias);
    int32_t offset = (int32_t)(context->countdowns_offset + countdown * sizeof(countdown_value));

    uint8_t *cold = at->prelude;
    uint8_t *again = write_way_to_slow_path(context, cold, cold + WAY_TO_SLOW_PATH_BYTES);
    encode_jump(write_countdown_load(again, offset), (uintptr_t)at->code + LOOP_COUNTING_BYTES);
    encode_jump(at->prelude + LOOP_COLLECT_OFFSET, context->bias + loop->map.collect);
    write_countdown_load(at->prelude + LOOP_ENTRY_OFFSET, offset);

    uint8_t *next = ENCODE(at->code, 0x41, 0xff, 0xcb);                      /* dec %r11d */
    next = encode_int32(ENCODE(next, 0x65, 0x44, 0x89, 0x1c, 0x25), offset); /* and store it */
    ENCODE(next, 0x70 | IF_NEGATIVE, (uint8_t)(cold - (next + 2)));
}

struct loop_place loop_copy_place(const void *bytes, uintptr_t pc)
{
    const struct loop_copy *copy = bytes;
    if (copy->magic != LOOP_COPY_MAGIC)
        return (struct loop_place){0};
    size_t offset = pc % LOOP_COPY_BYTES;
    struct loop_place place = {.patch_end = copy->bias + copy->map.patch_end,
                               .resume = copy->bias + copy->map.resume,
                               .is_counting = offset < LOOP_PRELUDE_BYTES + LOOP_COUNTING_BYTES};
    for (uint32_t i = 0; !place.origin && i < copy->map.count && i < LOOP_MAX_INSTRUCTIONS; i++)
        if (LOOP_PRELUDE_BYTES + (size_t)copy->map.offsets[i] == offset)
            place.origin = copy->bias + copy->map.addresses[i];
    return place;
}
