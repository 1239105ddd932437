/* A thread that was stopped in a system call. Before a tracer can look, the kernel has moved it
 * back to the call's instruction and forgotten the call: see do_signal in
 * arch/arm64/kernel/signal.c. */
#include "arch/aarch64/instruction.h"
#include "arch/interruptions.h"
#include "arch/tracing.h"
#include "base/macros.h"
#include "base/procfs.h"

#include <ctype.h>
#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

enum { NUMBER = 8 }; /* the register */

static uint64_t count_sleeps(pid_t thread)
{
    return (uint64_t)procfs_status_number(thread, "voluntary_ctxt_switches");
}

/* A thread that was let go a moment ago may be on its way back into its wait, so it gets time. */
void stopped_prepare(pid_t thread, struct thread_registers *out)
{
    enum { LOOKS = 8, NS_BETWEEN_LOOKS = 20000 };
    struct seen_call *seen = &out->seen;
    struct procfs_text call = procfs_read("/proc/%d/syscall", thread);
    for (int i = 1; i < LOOKS && !isdigit(*call.text); i++) {
        nanosleep(&(struct timespec){.tv_nsec = NS_BETWEEN_LOOKS}, NULL);
        call = procfs_read("/proc/%d/syscall", thread);
    }
    seen->sleeps = count_sleeps(thread);
    call = procfs_read("/proc/%d/syscall", thread);
    char *rest = call.text;
    seen->number = strtoull(rest, &rest, 0);
    for (size_t i = 0; i < COUNT_OF(seen->arguments); i++)
        seen->arguments[i] = strtoull(rest, &rest, 0);
    seen->sp = strtoull(rest, &rest, 0);
    seen->pc = strtoull(rest, &rest, 0);
}

/* One that is only about to call looks the same, so calls that never wait are left out: malloc
 * makes some of those with its locks held. */
bool stopped_is_waiting(const struct thread_registers *registers)
{
    static const uint64_t others[] = {SYS_futex,        SYS_ppoll,         SYS_pselect6,
                                      SYS_nanosleep,    SYS_wait4,         SYS_clock_nanosleep,
                                      SYS_waitid,       SYS_rt_sigsuspend, SYS_restart_syscall,
                                      SYS_flock,        SYS_fcntl,         SYS_ioctl,
                                      SYS_msgrcv,       SYS_msgsnd,        SYS_mq_timedreceive,
                                      SYS_mq_timedsend, SYS_io_pgetevents};
    uint64_t number = registers->user.regs[NUMBER];
    bool may_wait = call_fails_when_stopped(number);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        may_wait |= number == others[i];
    return may_wait && registers->instruction == INSTRUCTION_SYSTEM_CALL;
}

bool stopped_is_waiting_for_lock(const struct thread_registers *registers)
{
    return stopped_is_waiting(registers) && registers->user.regs[NUMBER] == SYS_futex &&
           ((int)registers->user.regs[1] & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET;
}

/* The error has taken the place of the first argument. The one that stopped_prepare saw is right if
 * all else is the same, and the thread has slept only once since, for this stop. */
bool stopped_hide_interruption(pid_t thread, struct thread_registers *registers, bool is_for_signal)
{
    struct user_regs_struct *user = &registers->user;
    const struct seen_call *seen = &registers->seen;
    if (is_for_signal || user->regs[0] != (uint64_t)-EINTR || user->regs[NUMBER] != seen->number ||
        !call_fails_when_stopped(seen->number) || user->pc != seen->pc || user->sp != seen->sp ||
        memcmp(user->regs + 1, seen->arguments + 1, sizeof seen->arguments - sizeof(uint64_t)) !=
            0 ||
        count_sleeps(thread) > seen->sleeps + 1)
        return false;
    user->regs[0] = seen->arguments[0];
    user->pc -= INSTRUCTION_BYTES;
    registers->instruction = INSTRUCTION_SYSTEM_CALL;
    return true;
}

static uint64_t signals_in(const struct procfs_text *status, const char *field)
{
    return strtoull(procfs_field(status, field), NULL, 16);
}

static void end_wait(pid_t thread, const struct thread_registers *registers)
{
    struct thread_registers failed = *registers;
    failed.user.regs[0] = (uint64_t)-EINTR;
    failed.user.pc += INSTRUCTION_BYTES;
    stopped_write_registers(thread, &failed);
}

/* A signal that came meanwhile must end the wait, as it would have. So the thread is followed back
 * into the kernel, and if it meets a handler on the way, its call fails. Being let go there is
 * enough to fail some calls, so for those the pending signals decide. */
int stopped_return_to_wait(pid_t thread, const struct thread_registers *registers)
{
    if (!stopped_is_waiting(registers))
        return 0;
    struct procfs_text status = procfs_status(thread);
    uint64_t handled = signals_in(&status, "SigCgt") & ~signals_in(&status, "SigBlk");
    if (call_fails_when_stopped(registers->user.regs[NUMBER])) {
        if (handled & (signals_in(&status, "SigPnd") | signals_in(&status, "ShdPnd")))
            end_wait(thread, registers);
        return 0;
    }
    if (ptrace(PTRACE_SETOPTIONS, thread, NULL, (long)PTRACE_O_TRACESYSGOOD))
        return 0;
    for (long passed = 0; ptrace(PTRACE_SYSCALL, thread, NULL, passed) == 0;) {
        siginfo_t stop = {0};
        while (waitid(P_PID, (id_t)thread, &stop, WEXITED | WSTOPPED | WNOWAIT | __WALL) &&
               errno == EINTR)
            continue;
        if (stop.si_code != CLD_TRAPPED || stop.si_status >= NSIG)
            return 0;
        passed = stop.si_status;
        if (handled >> (stop.si_status - 1) & 1) {
            end_wait(thread, registers);
            return stop.si_status;
        }
    }
    return 0;
}
