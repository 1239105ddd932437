#include "x86_64/errand.h"

#include "x86_64/stopped.h"

#include <assert.h>
#include <sys/syscall.h>

static_assert(SYS_gettid == 186 && SYS_tkill == 200 && SYS_sched_yield == 24 &&
                  SYS_rt_sigprocmask == 14 && ERRAND_SIGNAL == 23 && SIG_SETMASK == 2,
              "the code below spells these out");

/* For the x87, SSE, AVX and AVX-512 registers, which is what 0xe7 selects. */
enum { XSAVE_BYTES = 4096 };

/* %rbx points to the struct way_back throughout. %r12 holds the function or the flag, and then the
 * result. The way back uses no more of the thread's own stack than a call would. */
__asm__(".pushsection .rodata\n"
        "errand_call:\n"
        "    mov $0xe7, %eax; xor %edx, %edx; xsave64 (%rsp)\n"
        "    call *%r12\n"
        "    mov %rax, %r12\n"
        "    mov $0xe7, %eax; xor %edx, %edx; xrstor64 (%rsp)\n"
        "    jmp 1f\n"
        "errand_system_call:\n"
        "    syscall\n"
        "    mov %rax, %r12\n"
        "1:  mov $186, %eax; syscall\n"
        "    mov %eax, %edi; mov $23, %esi; mov $200, %eax; syscall\n"
        "errand_done:\n"
        "    jmp 2f\n"
        "errand_parking:\n"
        "    mov $24, %eax; syscall\n"
        "    cmpl $0, (%r12); jne errand_parking\n"
        "2:  mov 16(%rbx), %rsp\n"
        "    mov $2, %edi; mov %rbx, %rsi; xor %edx, %edx; mov $8, %r10d; mov $14, %eax; syscall\n"
        "    mov 8(%rbx), %eax; add $0x7f, %al; sahf\n"
        "    .set errand_offset, 56\n"
        "    .irp name, rax, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "    mov errand_offset(%rbx), %\\name\n"
        "    .set errand_offset, errand_offset + 8\n"
        "    .endr\n"
        "    mov 32(%rbx), %rcx; jrcxz 3f\n"
        "    lea -128(%rsp), %rsp\n"
        "    push 24(%rbx); mov 40(%rbx), %rcx; mov 48(%rbx), %rbx; ret $128\n"
        "3:  push 24(%rbx); mov 40(%rbx), %rcx; mov 48(%rbx), %rbx; ret\n"
        "errand_end:\n"
        ".popsection");

#define LOCAL __attribute__((visibility("hidden")))
extern LOCAL const uint8_t errand_call[], errand_system_call[], errand_done[], errand_parking[],
    errand_end[];

static uint64_t offset_of(const uint8_t *label)
{
    return (uintptr_t)label - (uintptr_t)errand_call;
}

const uint8_t *errand_code(size_t *size_bytes)
{
    *size_bytes = offset_of(errand_end);
    return errand_call;
}

bool errand_suits_this_cpu(void)
{
    return __builtin_cpu_supports("avx"); /* which implies xsave */
}

struct way_back errand_way_back(const struct user_regs_struct *stopped, uint64_t signal_mask,
                                bool has_red_zone)
{
    enum { OVERFLOW_BIT = 11 };
    struct user_regs_struct r = *stopped;
    stopped_rewind_system_call(&r);
    return (struct way_back){
        .signal_mask = signal_mask,
        /* sahf loads the second byte, and adding 0x7f to the first sets the overflow flag. */
        .flags = (r.eflags & 0xff) << 8 | (r.eflags >> OVERFLOW_BIT & 1),
        .sp = r.rsp,
        .pc = r.rip,
        .has_red_zone = has_red_zone,
        .rcx = r.rcx,
        .rbx = r.rbx,
        .others = {r.rax, r.rdx, r.rsi, r.rdi, r.rbp, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14,
                   r.r15},
    };
}

static void begin(struct user_regs_struct *registers, struct errand_place place,
                  const uint8_t *label)
{
    registers->rip = place.code + offset_of(label);
    registers->rbx = place.way_back;
    registers->orig_rax = UINT64_MAX; /* or the kernel would restart the interrupted call there */
}

void errand_begin_system_call(struct user_regs_struct *registers, struct errand_place place,
                              long number, const uint64_t arguments[6])
{
    begin(registers, place, errand_system_call);
    registers->rax = (uint64_t)number;
    registers->rdi = arguments[0];
    registers->rsi = arguments[1];
    registers->rdx = arguments[2];
    registers->r10 = arguments[3];
    registers->r8 = arguments[4];
    registers->r9 = arguments[5];
}

void errand_begin_call(struct user_regs_struct *registers, struct errand_place place,
                       uint64_t stack_end, uint64_t function, const uint64_t arguments[2])
{
    begin(registers, place, errand_call);
    registers->rsp = stack_end - XSAVE_BYTES;
    registers->r12 = function;
    registers->rdi = arguments[0];
    registers->rsi = arguments[1];
}

void errand_begin_parking(struct user_regs_struct *registers, struct errand_place place,
                          uint64_t flag)
{
    begin(registers, place, errand_parking);
    registers->r12 = flag;
}

bool errand_is_done(const struct user_regs_struct *registers, uint64_t code, uint64_t *result)
{
    *result = registers->r12;
    return registers->rip == code + offset_of(errand_done);
}
