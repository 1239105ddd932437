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
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

enum { NUMBER = 8 }; /* the register */

static uint64_t blocked_signals(pid_t thread)
{
    struct procfs_text status = procfs_status(thread);
    return strtoull(procfs_field(&status, "SigBlk"), NULL, 16);
}

/* A thread that has just left a signal handler can look like one whose call the stop has ended. It
 * is the latter if, since it is traced, it has waited outside any handler. One that stays busy is
 * unlikely to begin a wait just as it is stopped. */
void stopped_prepare(pid_t thread, struct thread_registers *out)
{
    enum { LOOKS = 8, NS_BETWEEN_LOOKS = 20000 };
    out->has_waited = false;
    for (int i = 0; i < LOOKS && !out->has_waited; i++) {
        if (i)
            nanosleep(&(struct timespec){.tv_nsec = NS_BETWEEN_LOOKS}, NULL);
        out->mask_while_waiting = blocked_signals(thread);
        out->has_waited = isdigit(procfs_read("/proc/%d/syscall", thread).text[0]);
    }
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

static bool set_call_number(pid_t thread, int number)
{
    struct iovec value = {&number, sizeof number};
    return ptrace(PTRACE_SETREGSET, thread, (long)NT_ARM_SYSTEM_CALL, &value) == 0;
}

/* The error has taken its register. The kernel has a copy, which /proc shows only during a call. */
static bool recover_first_argument(pid_t thread, struct user_regs_struct *user)
{
    if (!set_call_number(thread, (int)user->regs[NUMBER]))
        return false;
    struct procfs_text call = procfs_read("/proc/%d/syscall", thread);
    set_call_number(thread, -1);
    char *arguments;
    if (strtoull(call.text, &arguments, 10) != user->regs[NUMBER])
        return false;
    user->regs[0] = strtoull(arguments, NULL, 16);
    return true;
}

bool stopped_hide_interruption(pid_t thread, struct thread_registers *registers, bool is_for_signal)
{
    struct user_regs_struct *user = &registers->user;
    uint64_t call = user->pc - INSTRUCTION_BYTES;
    if (is_for_signal || user->regs[0] != (uint64_t)-EINTR ||
        !call_fails_when_stopped(user->regs[NUMBER]) || !registers->has_waited ||
        (uint32_t)ptrace(PTRACE_PEEKTEXT, thread, call, NULL) != INSTRUCTION_SYSTEM_CALL ||
        blocked_signals(thread) != registers->mask_while_waiting ||
        !recover_first_argument(thread, user))
        return false;
    user->pc = call;
    registers->instruction = INSTRUCTION_SYSTEM_CALL;
    return true;
}

static bool has_handler(pid_t thread, int signal_number)
{
    struct procfs_text status = procfs_status(thread);
    return strtoull(procfs_field(&status, "SigCgt"), NULL, 16) >> (signal_number - 1) & 1;
}

/* A signal that came meanwhile must end the wait, as it would have. So the thread is followed back
 * into the kernel, and if it meets a handler on the way, its call fails. */
int stopped_return_to_wait(pid_t thread, const struct thread_registers *registers)
{
    if (!stopped_is_waiting(registers) ||
        ptrace(PTRACE_SETOPTIONS, thread, NULL, (long)PTRACE_O_TRACESYSGOOD))
        return 0;
    for (long passed = 0; ptrace(PTRACE_SYSCALL, thread, NULL, passed) == 0;) {
        siginfo_t stop = {0};
        while (waitid(P_PID, (id_t)thread, &stop, WEXITED | WSTOPPED | WNOWAIT | __WALL) &&
               errno == EINTR)
            continue;
        if (stop.si_code != CLD_TRAPPED || stop.si_status >= NSIG)
            return 0;
        passed = stop.si_status;
        if (has_handler(thread, stop.si_status)) {
            struct thread_registers failed = *registers;
            failed.user.regs[0] = (uint64_t)-EINTR;
            failed.user.pc += INSTRUCTION_BYTES;
            stopped_write_registers(thread, &failed);
            return stop.si_status;
        }
    }
    return 0;
}
