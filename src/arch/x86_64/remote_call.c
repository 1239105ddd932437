#include "arch/labels.h"
#include "arch/x86_64/stopped.h"

#include <assert.h>
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static_assert(SYS_gettid == 186 && SYS_tkill == 200 && SYS_sched_yield == 24 &&
                  SYS_rt_sigprocmask == 14 && REMOTE_DONE_SIGNAL == 23 && SIG_SETMASK == 2,
              "the code below spells these out");
static_assert(SYS_clone == 56 && SYS_exit == 60 && SYS_wait4 == 61 && EINTR == 4 &&
                  __WCLONE == 0x80000000,
              "and these");

/* For the x87, SSE, AVX and AVX-512 registers, which is what 0xe7 selects. */
enum { XSAVE_BYTES = 4096 };

/* %rbx points to the struct saved_thread throughout. %r12 holds the function or the flag, and then
 * the result. Going back uses no more of the thread's own stack than a call would. */
__asm__(REMOTE_GLOBALS
        ".pushsection .rodata\n"
        "remote_call:\n"
        "    mov $0xe7, %eax; xor %edx, %edx; xsave64 (%rsp)\n"
        "    call *%r12\n"
        "    mov %rax, %r12\n"
        "    mov $0xe7, %eax; xor %edx, %edx; xrstor64 (%rsp)\n"
        "    jmp 1f\n"
        "remote_system_call:\n"
        "    syscall\n"
        "4:  mov %rax, %r12\n"
        "1:  mov $186, %eax; syscall\n"
        "    mov %eax, %edi; mov $23, %esi; mov $200, %eax; syscall\n"
        "remote_done:\n"
        "    jmp 2f\n"
        "remote_parking:\n"
        "    mov $24, %eax; syscall\n"
        "    cmpl $0, (%r12); jne remote_parking\n"
        "2:  mov 16(%rbx), %rsp\n"
        "    mov $2, %edi; mov %rbx, %rsi; xor %edx, %edx; mov $8, %r10d; mov $14, %eax; syscall\n"
        "    mov 8(%rbx), %eax; add $0x7f, %al; sahf\n"
        "    .set remote_offset, 56\n"
        "    .irp name, rax, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "    mov remote_offset(%rbx), %\\name\n"
        "    .set remote_offset, remote_offset + 8\n"
        "    .endr\n"
        "    mov 32(%rbx), %rcx; jrcxz 3f\n"
        "    lea -128(%rsp), %rsp\n"
        "    push 24(%rbx); mov 40(%rbx), %rcx; mov 48(%rbx), %rbx; ret $128\n"
        "3:  push 24(%rbx); mov 40(%rbx), %rcx; mov 48(%rbx), %rbx; ret\n"
        "remote_fork:\n"
        "    syscall\n"
        "    test %rax, %rax; js 4b; jz 6f\n"
        "    test %r12, %r12; jz 4b\n"
        "    mov %eax, %edi; mov $0x80000000, %edx\n"
        "5:  mov $61, %eax; syscall\n"
        "    cmp $-4, %eax; je 5b; jmp 4b\n"
        "6:  mov %r12, %rdi; test %rdi, %rdi; jz 7f\n"
        "    mov $56, %eax; syscall\n"
        "7:  mov %eax, %edi; neg %edi; mov $60, %eax; syscall\n"
        "remote_end:\n"
        ".popsection");

const char *remote_obstacle(void)
{
    return __builtin_cpu_supports("avx") ? NULL : "that needs a CPU with AVX"; /* and so xsave */
}

struct saved_thread remote_save_thread(const struct thread_registers *stopped, uint64_t signal_mask,
                                       bool is_in_c)
{
    enum { OVERFLOW_BIT = 11 };
    struct thread_registers rewound = *stopped;
    stopped_rewind_system_call(&rewound);
    struct user_regs_struct r = rewound.user;
    return (struct saved_thread){
        .signal_mask = signal_mask,
        /* sahf loads the second byte, and adding 0x7f to the first sets the overflow flag. */
        .flags = (r.eflags & 0xff) << 8 | (r.eflags >> OVERFLOW_BIT & 1),
        .sp = r.rsp,
        .pc = r.rip,
        .has_red_zone = is_in_c,
        .rcx = r.rcx,
        .rbx = r.rbx,
        .others = {r.rax, r.rdx, r.rsi, r.rdi, r.rbp, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14,
                   r.r15},
    };
}

static void begin(struct thread_registers *registers, struct remote_place place,
                  const uint8_t *label)
{
    registers->user.rip = remote_address(place.code, label);
    registers->user.rbx = place.saved_thread;
    registers->user.orig_rax =
        UINT64_MAX; /* or the kernel would restart the interrupted call there */
}

void remote_begin_system_call(struct thread_registers *registers, struct remote_place place,
                              long number, const uint64_t arguments[6])
{
    begin(registers, place, remote_system_call);
    registers->user.rax = (uint64_t)number;
    registers->user.rdi = arguments[0];
    registers->user.rsi = arguments[1];
    registers->user.rdx = arguments[2];
    registers->user.r10 = arguments[3];
    registers->user.r8 = arguments[4];
    registers->user.r9 = arguments[5];
}

void remote_begin_fork(struct thread_registers *registers, struct remote_place place,
                       bool is_orphan)
{
    remote_begin_system_call(registers, place, SYS_clone,
                             (uint64_t[6]){is_orphan ? CLONE_FILES | CLONE_VM : CLONE_FILES});
    begin(registers, place, remote_fork);
    registers->user.r12 = is_orphan ? CLONE_FILES : 0;
}

void remote_begin_call(struct thread_registers *registers, struct remote_place place,
                       uint64_t stack_end, uint64_t function, const uint64_t arguments[2])
{
    begin(registers, place, remote_call);
    registers->user.rsp = stack_end - XSAVE_BYTES;
    registers->user.r12 = function;
    registers->user.rdi = arguments[0];
    registers->user.rsi = arguments[1];
}

void remote_begin_parking(struct thread_registers *registers, struct remote_place place,
                          uint64_t flag)
{
    begin(registers, place, remote_parking);
    registers->user.r12 = flag;
}

bool remote_is_done(const struct thread_registers *registers, uint64_t code, uint64_t *result)
{
    *result = registers->user.r12;
    return registers->user.rip == remote_address(code, remote_done);
}
