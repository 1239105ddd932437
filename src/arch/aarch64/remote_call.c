#include "arch/labels.h"
#include "arch/tracing.h"

#include <assert.h>
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static_assert(SYS_gettid == 178 && SYS_tkill == 130 && SYS_sched_yield == 124 &&
                  SYS_rt_sigreturn == 139 && REMOTE_DONE_SIGNAL == 23 && sizeof(siginfo_t) == 128,
              "the code below spells these out");
static_assert(SYS_clone == 220 && SYS_exit == 93 && SYS_wait4 == 260 && EINTR == 4 &&
                  __WCLONE == 0x80000000 && SYS_rt_sigprocmask == 135 && SIG_SETMASK == 2,
              "and these");
static_assert(offsetof(struct saved_thread, signal_mask) == offsetof(ucontext_t, uc_sigmask) &&
                  offsetof(struct saved_thread, user) == offsetof(ucontext_t, uc_mcontext.regs) &&
                  offsetof(struct saved_thread, floats_magic) ==
                      offsetof(ucontext_t, uc_mcontext.__reserved),
              "as rt_sigreturn reads it");

/* x19 points to the struct saved_thread throughout. x20 holds the function or the flag, and then
 * the result. The kernel's frame begins with a siginfo_t, which it does not read back. Signals are
 * blocked first, as a handler would overwrite what lies below it. */
__asm__(REMOTE_GLOBALS ".pushsection .rodata; .balign 4\n"
                       "remote_call:\n"
                       "    blr x20; b 4f\n"
                       "remote_system_call:\n"
                       "    svc #0\n"
                       "4:  mov x20, x0\n"
                       "    mov x8, #178; svc #0\n"
                       "    mov x1, #23; mov x8, #130; svc #0\n"
                       "remote_done:\n"
                       "    b 2f\n"
                       "remote_parking:\n"
                       "    mov x8, #124; svc #0\n"
                       "    ldar w0, [x20]; cbnz w0, remote_parking\n"
                       "2:  mov x0, #2; adr x1, 3f; mov x2, #0; mov x3, #8; mov x8, #135; svc #0\n"
                       "    sub sp, x19, #128; mov x8, #139; svc #0\n"
                       "3:  .quad -1\n"
                       "remote_fork:\n"
                       "    svc #0\n"
                       "    tbnz x0, #63, 4b; cbz x0, 6f; cbz x20, 4b\n"
                       "    mov x20, x0; mov w2, #0x80000000\n"
                       "5:  mov x0, x20; mov x8, #260; svc #0\n"
                       "    cmn x0, #4; b.eq 5b; b 4b\n"
                       "6:  mov x0, x20; cbz x0, 7f; svc #0\n"
                       "7:  neg w0, w0; mov x8, #93; svc #0\n"
                       "remote_end:\n"
                       ".popsection");

const char *remote_obstacle(void)
{
    return NULL;
}

struct saved_thread remote_save_thread(const struct thread_registers *stopped, uint64_t signal_mask,
                                       bool is_in_c)
{
    (void)is_in_c;
    struct saved_thread saved = {
        .stack_flags = SS_ONSTACK | SS_DISABLE, /* invalid, so the signal stack stays as it is */
        .signal_mask = signal_mask,
        .user = stopped->user,
        .floats_magic = FPSIMD_MAGIC,
        .floats_bytes = sizeof(struct fpsimd_context),
        .status = stopped->floats.fpsr,
        .control = stopped->floats.fpcr,
    };
    memcpy(saved.vectors, stopped->floats.vregs, sizeof saved.vectors);
    return saved;
}

static unsigned long long *begin(struct thread_registers *registers, struct remote_place place,
                                 const uint8_t *label)
{
    enum { BRANCH_TYPE = 3 << 10 }; /* which a guarded page would check the first instruction for */
    stopped_set_pc(registers, remote_address(place.code, label));
    registers->user.pstate &= ~(uint64_t)BRANCH_TYPE;
    registers->user.regs[19] = place.saved_thread;
    return registers->user.regs;
}

void remote_begin_system_call(struct thread_registers *registers, struct remote_place place,
                              long number, const uint64_t arguments[6])
{
    unsigned long long *x = begin(registers, place, remote_system_call);
    memcpy(x, arguments, 6 * sizeof *arguments);
    x[8] = (uint64_t)number;
}

void remote_begin_fork(struct thread_registers *registers, struct remote_place place,
                       bool is_orphan)
{
    remote_begin_system_call(registers, place, SYS_clone,
                             (uint64_t[6]){is_orphan ? CLONE_FILES | CLONE_VM : CLONE_FILES});
    begin(registers, place, remote_fork)[20] = is_orphan ? CLONE_FILES : 0;
}

void remote_begin_call(struct thread_registers *registers, struct remote_place place,
                       uint64_t stack_end, uint64_t function, const uint64_t arguments[2])
{
    unsigned long long *x = begin(registers, place, remote_call);
    memcpy(x, arguments, 2 * sizeof *arguments);
    x[20] = function;
    registers->user.sp = stack_end;
}

void remote_begin_parking(struct thread_registers *registers, struct remote_place place,
                          uint64_t flag)
{
    begin(registers, place, remote_parking)[20] = flag;
}

bool remote_is_done(const struct thread_registers *registers, uint64_t code, uint64_t *result)
{
    *result = registers->user.regs[20];
    return registers->user.pc == remote_address(code, remote_done);
}
