#include "snapshot/stacks.h"

#include "base/containers.h"
#include "runtime/stack.h"

struct reading {
    struct stack_contents *out;
    struct image *image;
    struct code *code;
    uint64_t sp, pc, saved_registers;
    size_t unclaimed;               /* the first value that waits for a frame of the user's */
    const struct code_frame *first; /* since then */
};

static void add_value(const struct reading *reading, uint64_t slot)
{
    uint64_t value = image_word(reading->image, slot);
    if (value && value % sizeof value == 0)
        arrput(reading->out->values, (struct stack_value){.value = value});
}

static void claim(struct reading *reading, const struct code_frame *frame)
{
    struct stack_contents *out = reading->out;
    for (; reading->unclaimed < arrlenu(out->values); reading->unclaimed++)
        out->values[reading->unclaimed].frame = frame;
    out->innermost = out->innermost ? out->innermost : frame;
    reading->first = NULL;
}

/* Up to where OCaml was entered, or a fiber began. */
static bool read_frames(struct reading *reading)
{
    for (const struct code_frame *frame; (frame = code_frame(reading->code, reading->pc));) {
        const struct descriptor *descriptor = &frame->descriptor;
        if (descriptor->is_boundary || !descriptor->frame_bytes)
            return descriptor->is_boundary;
        for (size_t i = 0; i < descriptor->live_count; i++) {
            unsigned slot = descriptor_live_slot(descriptor, i);
            add_value(reading, slot & 1 ? reading->saved_registers + slot / 2 * sizeof(uint64_t)
                                        : reading->sp + slot);
        }
        reading->first = reading->first ? reading->first : frame;
        if (!frame->is_library)
            claim(reading, frame);
        reading->sp += descriptor->frame_bytes;
        reading->pc =
            image_word(reading->image, reading->sp - RETURN_ADDRESS_BYTES) & RETURN_ADDRESS_MASK;
    }
    return false;
}

static bool read_c_stack(struct reading *reading)
{
    for (uint64_t first_sp = reading->sp; reading->sp;) {
        const struct callback_link *link;
        if (!read_frames(reading) ||
            !(link = (void *)image_load(reading->image, reading->sp + STACK_ENTRY_LINK_BYTES,
                                        sizeof *link / sizeof link->sp, false)) ||
            (link->sp && link->sp <= reading->sp))
            return false;
        reading->out->bytes = reading->sp - first_sp;
        reading->sp = link->sp;
        reading->pc = link->pc;
        reading->saved_registers = link->saved_registers;
    }
    return true;
}

uint64_t fiber_bytes(uint64_t fiber, uint64_t handler)
{
    return handler + sizeof(struct fiber_handler) - fiber;
}

uint64_t stack_top_bytes(const struct subject *subject)
{
    return RETURN_ADDRESS_BYTES +
           (subject->plan.runtime.has_frame_pointers ? FRAME_POINTER_BYTES : 0);
}

static bool read_fiber(struct reading *reading, uint64_t fiber, uint64_t handler)
{
    reading->sp = image_word(reading->image, fiber + offsetof(struct fiber, sp));
    while (reading->sp > fiber && reading->sp < handler) {
        reading->sp += stack_top_bytes(reading->code->subject);
        reading->pc =
            image_word(reading->image, reading->sp - RETURN_ADDRESS_BYTES) & RETURN_ADDRESS_MASK;
        if (!read_frames(reading))
            return false;
        reading->sp += STACK_BOUNDARY_BYTES;
        reading->saved_registers = image_word(reading->image, reading->sp - sizeof(uint64_t));
    }
    for (size_t at = 0; at < offsetof(struct fiber_handler, parent); at += sizeof(uint64_t))
        add_value(reading, handler + at);
    reading->out->fibers++;
    reading->out->outermost = fiber;
    reading->out->bytes += fiber_bytes(fiber, handler);
    return reading->sp == handler;
}

static bool read_fibers(struct reading *reading, uint64_t fiber)
{
    enum { MOST_NESTED = 1 << 24 };
    uint64_t saved_registers = reading->saved_registers;
    while (fiber && reading->out->fibers < MOST_NESTED) {
        uint64_t handler = image_word(reading->image, fiber + offsetof(struct fiber, handler));
        reading->saved_registers = saved_registers;
        if (handler <= fiber || !read_fiber(reading, fiber, handler))
            return false;
        fiber = image_word(reading->image, handler + offsetof(struct fiber_handler, parent));
    }
    return !fiber;
}

static bool read_from(struct stack_contents *out, struct image *image, struct code *code,
                      const struct stack_start *start)
{
    *out = (struct stack_contents){.values = out->values};
    if (out->values)
        arrdeln(out->values, 0, arrlenu(out->values));
    struct reading reading = {out, image, code, start->sp, start->pc, start->saved_registers,
                              0,   NULL};
    if (!(start->fiber ? read_fibers(&reading, start->fiber) : read_c_stack(&reading)))
        return false;
    claim(&reading, reading.first ? reading.first : out->innermost);
    return true;
}

enum stack_reading stack_read(struct stack_contents *out, struct image *image, struct code *code,
                              const struct stack_start *start)
{
    enum { MOST_BYTES_SEARCHED = 1 << 20 };
    bool is_stale = start->is_stale || (start->sp && start->sp < start->thread_sp);
    if (!is_stale && read_from(out, image, code, start))
        return STACK_WHOLE;

    /* The first return address from which frame follows frame to the end. */
    struct stack_start guess = {.sp = start->thread_sp};
    while (start->thread_sp && guess.sp < start->thread_sp + MOST_BYTES_SEARCHED) {
        guess.pc = image_word(image, guess.sp);
        guess.sp += RETURN_ADDRESS_BYTES;
        const struct code_frame *frame = code_frame(code, guess.pc);
        if (frame && !frame->descriptor.enters_gc && read_from(out, image, code, &guess))
            return STACK_WITHOUT_INNERMOST_FRAME;
    }
    read_from(out, image, code, &(struct stack_start){0});
    return STACK_UNREADABLE;
}
