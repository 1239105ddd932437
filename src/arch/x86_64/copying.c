#include "arch/copying.h"
#include "arch/labels.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

static_assert(SYS_madvise == 28 && MADV_DONTNEED == 4, "the code below spells these out");

__asm__(COPIED_GLOBALS ".pushsection .rodata\n"
                       "copied_notes:\n"
                       "    .quad 0\n"
                       "copied_system_call:\n"
                       "    syscall; int3\n"
                       "copied_call:\n"
                       "    call *%r11; int3\n"
                       "copied_release:\n"
                       "    mov (%rbx), %rdi; mov 8(%rbx), %rsi; test %rsi, %rsi; jz 1f\n"
                       "    mov $4, %edx; mov $28, %eax; syscall\n"
                       "    add $16, %rbx; jmp copied_release\n"
                       "1:  int3\n"
                       "copied_root_after_data:\n"
                       "    mov %rsi, %rdi; mov %rdx, %rsi\n"
                       "copied_root:\n"
                       "    mov copied_notes(%rip), %r11; mov (%r11), %rax; addq $16, (%r11)\n"
                       "    mov %rsi, (%rax); mov %rdi, 8(%rax); ret\n"
                       "copied_stack:\n"
                       "    mov copied_notes(%rip), %r11; mov (%r11), %rax; addq $64, (%r11)\n"
                       "    movq $0, (%rax); movq $0, 8(%rax)\n"
                       "    mov %rdi, 16(%rax); mov %rsi, 24(%rax); mov %rdx, 32(%rax)\n"
                       "    mov %rcx, 40(%rax); mov %r8, 48(%rax); mov %r9, 56(%rax); ret\n"
                       "copied_end:\n"
                       ".popsection");

void copied_begin_thread(struct thread_registers *registers)
{
    registers->user.orig_rax = UINT64_MAX; /* or the kernel would restart an interrupted call */
}

static struct user_regs_struct *begin(struct thread_registers *registers, uint64_t pc)
{
    enum { DIRECTION_FLAG = 1 << 10 };
    copied_begin_thread(registers);
    registers->user.rip = pc;
    registers->user.eflags &= ~(uint64_t)DIRECTION_FLAG;
    return &registers->user;
}

static void pass(struct user_regs_struct *user, const uint64_t arguments[6])
{
    user->rdi = arguments[0];
    user->rsi = arguments[1];
    user->rdx = arguments[2];
    user->rcx = user->r10 = arguments[3]; /* for a function, and for the kernel */
    user->r8 = arguments[4];
    user->r9 = arguments[5];
}

void copied_begin_system_call(struct thread_registers *registers, uint64_t code, long number,
                              const uint64_t arguments[6])
{
    pass(begin(registers, copied_address(code, copied_system_call)), arguments);
    registers->user.rax = (uint64_t)number;
}

void copied_begin_call(struct thread_registers *registers, uint64_t code, uint64_t stack_end,
                       uint64_t function, const uint64_t arguments[6])
{
    pass(begin(registers, copied_address(code, copied_call)), arguments);
    registers->user.rsp = stack_end;
    registers->user.r11 = function;
}

void copied_begin_release(struct thread_registers *registers, uint64_t code, uint64_t ranges)
{
    begin(registers, copied_address(code, copied_release))->rbx = ranges;
}

uint64_t copied_result(const struct thread_registers *registers)
{
    return registers->user.rax;
}

struct copied_patch copied_jump(uint64_t target)
{
    /* movabs $target, %rax; jmp *%rax */
    struct copied_patch patch = {12, {0x48, 0xb8, [10] = 0xff, 0xe0}};
    memcpy(patch.bytes + 2, &target, sizeof target);
    return patch;
}

uint64_t copied_c_function(const struct thread_registers *registers)
{
    return registers->user.rax;
}

uint64_t stopped_spare_word(const struct thread_registers *registers, bool is_in_c)
{
    enum { RED_ZONE_BYTES = 128 };
    return registers->user.rsp - (is_in_c ? RED_ZONE_BYTES : 0) - sizeof(uint64_t);
}

uint64_t stopped_stack_pointer(const struct thread_registers *registers)
{
    return registers->user.rsp;
}

bool stopped_read_floats(pid_t thread, elf_fpregset_t *out)
{
    return ptrace(PTRACE_GETFPREGS, thread, NULL, out) == 0;
}

bool stopped_write_floats(pid_t thread, const elf_fpregset_t *floats)
{
    return ptrace(PTRACE_SETFPREGS, thread, NULL, floats) == 0;
}
