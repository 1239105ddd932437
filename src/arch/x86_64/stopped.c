#include "arch/x86_64/stopped.h"

#include "arch/interruptions.h"
#include "arch/x86_64/encode.h"
#include "base/macros.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

/* The kernel's include/linux/errno.h. Only a tracer ever sees them. */
enum { RESTART_SYS = 512, RESTART_NO_INTR, RESTART_NO_HANDLER, RESTART_BLOCK = 516 };

bool stopped_read_registers(pid_t thread, struct thread_registers *out)
{
    return ptrace(PTRACE_GETREGS, thread, NULL, &out->user) == 0;
}

bool stopped_write_registers(pid_t thread, const struct thread_registers *registers)
{
    return ptrace(PTRACE_SETREGS, thread, NULL, &registers->user) == 0;
}

uint64_t stopped_pc(const struct thread_registers *registers)
{
    return registers->user.rip;
}

void stopped_set_pc(struct thread_registers *registers, uint64_t pc)
{
    registers->user.rip = pc;
}

uint64_t stopped_thread_pointer(const struct thread_registers *registers)
{
    return registers->user.fs_base;
}

int64_t thread_locals_offset(const Elf64_Phdr *segment)
{
    uint64_t end = roundup(segment->p_vaddr + segment->p_memsz, MAX(segment->p_align, 1));
    return (int64_t)(segment->p_vaddr - end);
}

const int64_t thread_id_offsets[] = {0x2d0, 0x30, 0x38, 0};

const struct trap trap_instruction = {{0xcc}, 1, 1};

uint64_t stopped_allocation_pointer(const struct thread_registers *registers)
{
    return registers->user.r15;
}

uint64_t stopped_stub_state(const struct thread_registers *registers)
{
    return registers->user.gs_base;
}

void stopped_bind_stub_state(struct thread_registers *registers, uint64_t state)
{
    registers->user.gs_base = state;
}

static int64_t error_of(const struct thread_registers *registers)
{
    bool is_in_call = (int64_t)registers->user.orig_rax >= 0;
    return is_in_call ? (int64_t)(0 - registers->user.rax) : 0;
}

bool stopped_is_waiting(const struct thread_registers *registers)
{
    int64_t error = error_of(registers);
    /* RESTART_NO_INTR is left out: fork gives it, while holding every lock of malloc. */
    return error == RESTART_SYS || error == RESTART_NO_HANDLER || error == RESTART_BLOCK;
}

bool stopped_is_waiting_for_lock(const struct thread_registers *registers)
{
    return registers->user.orig_rax == SYS_futex &&
           ((int)registers->user.rsi & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET;
}

/* The registers keep all of the call, and the kernel decides about it once the thread goes on. */
void stopped_prepare(pid_t thread, struct thread_registers *out)
{
    (void)thread, (void)out;
}

bool stopped_hide_interruption(pid_t thread, struct thread_registers *registers, bool is_for_signal)
{
    (void)thread, (void)is_for_signal;
    uint64_t number = registers->user.orig_rax;
    if (error_of(registers) != EINTR ||
        !(number == SYS_epoll_wait || call_fails_when_stopped(number)))
        return false;
    registers->user.rax = (uint64_t)-RESTART_NO_HANDLER;
    return true;
}

int stopped_return_to_wait(pid_t thread, const struct thread_registers *registers)
{
    (void)thread, (void)registers;
    return 0;
}

bool stopped_can_call_kernel(pid_t thread)
{
    (void)thread;
    return true;
}

void stopped_rewind_system_call(struct thread_registers *registers)
{
    enum { SYSCALL_BYTES = 2 };
    int64_t error = error_of(registers);
    if (!stopped_is_waiting(registers) && error != RESTART_NO_INTR)
        return;
    registers->user.rax = error == RESTART_BLOCK ? SYS_restart_syscall : registers->user.orig_rax;
    registers->user.rip -= SYSCALL_BYTES;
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
