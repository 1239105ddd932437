#include "x86_64/stopped.h"

#include "base/macros.h"
#include "x86_64/encode.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>

/* The kernel's include/linux/errno.h. Only a tracer ever sees them. */
enum { RESTART_SYS = 512, RESTART_NO_INTR, RESTART_NO_HANDLER, RESTART_BLOCK = 516 };

static int64_t error_of(const struct user_regs_struct *registers)
{
    bool is_in_call = (int64_t)registers->orig_rax >= 0;
    return is_in_call ? (int64_t)(0 - registers->rax) : 0;
}

bool stopped_is_waiting(const struct user_regs_struct *registers)
{
    int64_t error = error_of(registers);
    /* RESTART_NO_INTR is left out: fork gives it, while holding every lock of malloc. */
    return error == RESTART_SYS || error == RESTART_NO_HANDLER || error == RESTART_BLOCK;
}

bool stopped_is_waiting_for_lock(const struct user_regs_struct *registers)
{
    return registers->orig_rax == SYS_futex &&
           ((int)registers->rsi & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET;
}

bool stopped_hide_interruption(struct user_regs_struct *registers)
{
    /* signal(7) lists them. Those on sockets are affected once they have a timeout. */
    static const uint64_t calls[] = {
        SYS_epoll_wait, SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_io_getevents, SYS_io_uring_enter, SYS_accept,          SYS_accept4,
        SYS_connect,    SYS_read,         SYS_readv,          SYS_recvfrom,        SYS_recvmsg,
        SYS_recvmmsg,   SYS_write,        SYS_writev,         SYS_sendto,          SYS_sendmsg,
        SYS_sendmmsg,   SYS_sendfile,     SYS_splice};
    for (size_t i = 0; error_of(registers) == EINTR && i < COUNT_OF(calls); i++) {
        if (registers->orig_rax == calls[i]) {
            registers->rax = (uint64_t)-RESTART_NO_HANDLER;
            return true;
        }
    }
    return false;
}

void stopped_rewind_system_call(struct user_regs_struct *registers)
{
    enum { SYSCALL_BYTES = 2 };
    int64_t error = error_of(registers);
    if (!stopped_is_waiting(registers) && error != RESTART_NO_INTR)
        return;
    registers->rax = error == RESTART_BLOCK ? SYS_restart_syscall : registers->orig_rax;
    registers->rip -= SYSCALL_BYTES;
}

bool stopped_is_between_steps(const uint8_t around[STOPPED_BYTES_AROUND])
{
    const uint8_t *pc = around + STOPPED_BYTES_BEFORE;
    bool has_subtracted =
        memcmp(pc - 4, "\x49\x83\xef", 3) == 0 || memcmp(pc - 7, "\x49\x81\xef", 3) == 0;
    bool will_reload = /* mov young_ptr(%r14), %r15 */
        memcmp(pc, "\x4d\x8b\x3e", 3) == 0 || memcmp(pc, "\x4d\x8b\x7e", 3) == 0;
    return has_subtracted || will_reload;
}
