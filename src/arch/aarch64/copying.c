#include "arch/copying.h"

#include "arch/aarch64/instruction.h"
#include "arch/labels.h"

#include <assert.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static_assert(SYS_madvise == 233 && MADV_DONTNEED == 4, "the code below spells these out");

/* The runtime reaches a note taker through a pointer, so each begins with `bti jc`. */
__asm__(COPIED_GLOBALS ".pushsection .rodata; .balign 8\n"
                       "copied_notes:\n"
                       "    .quad 0\n"
                       "copied_system_call:\n"
                       "    svc #0; brk #0\n"
                       "copied_call:\n"
                       "    blr x16; brk #0\n"
                       "copied_release:\n"
                       "    ldp x0, x1, [x19], #16; cbz x1, 1f\n"
                       "    mov x2, #4; mov x8, #233; svc #0; b copied_release\n"
                       "1:  brk #0\n"
                       "copied_root_after_data:\n"
                       "    hint #38; mov x0, x1; mov x1, x2\n"
                       "copied_root:\n"
                       "    hint #38; ldr x16, copied_notes; ldr x17, [x16]\n"
                       "    stp x1, x0, [x17], #16; str x17, [x16]; ret\n"
                       "copied_stack:\n"
                       "    hint #38; ldr x16, copied_notes; ldr x17, [x16]\n"
                       "    stp xzr, xzr, [x17], #16; stp x0, x1, [x17], #16\n"
                       "    stp x2, x3, [x17], #16; stp x4, x5, [x17], #16; str x17, [x16]; ret\n"
                       "copied_end:\n"
                       ".popsection");

/* The kernel keeps nothing of a system call in the registers. */
void copied_begin_thread(struct thread_registers *registers)
{
    (void)registers;
}

static unsigned long long *begin(struct thread_registers *registers, uint64_t pc,
                                 const uint64_t arguments[6])
{
    registers->user.pc = pc;
    registers->user.pstate = 0;
    return memcpy(registers->user.regs, arguments, 6 * sizeof *arguments);
}

void copied_begin_system_call(struct thread_registers *registers, uint64_t code, long number,
                              const uint64_t arguments[6])
{
    begin(registers, copied_address(code, copied_system_call), arguments)[8] = (uint64_t)number;
}

void copied_begin_call(struct thread_registers *registers, uint64_t code, uint64_t stack_end,
                       uint64_t function, const uint64_t arguments[6])
{
    begin(registers, copied_address(code, copied_call), arguments)[16] = function;
    registers->user.sp = stack_end;
}

void copied_begin_release(struct thread_registers *registers, uint64_t code, uint64_t ranges)
{
    begin(registers, copied_address(code, copied_release), (uint64_t[6]){0})[19] = ranges;
}

uint64_t copied_result(const struct thread_registers *registers)
{
    return registers->user.regs[0];
}

struct copied_patch copied_jump(uint64_t target)
{
    const uint32_t code[] = {0xd503245f /* bti c */, 0x58000050 /* ldr x16, .+8 */,
                             INSTRUCTION_JUMP_TO_X16};
    struct copied_patch patch = {.size_bytes = sizeof code + sizeof target};
    memcpy(mempcpy(patch.bytes, code, sizeof code), &target, sizeof target);
    return patch;
}

uint64_t copied_c_function(const struct thread_registers *registers)
{
    return registers->user.regs[8];
}

uint64_t stopped_spare_word(const struct thread_registers *registers, bool is_in_c)
{
    (void)is_in_c;
    return registers->user.sp - sizeof(uint64_t);
}

uint64_t stopped_stack_pointer(const struct thread_registers *registers)
{
    return registers->user.sp;
}
