#include "ptrace/traced_start.h"

#include "base/containers.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

enum { AT_EXEC = SIGTRAP | PTRACE_EVENT_EXEC << 8 };

bool traced_start_seize(pid_t child)
{
    return ptrace(PTRACE_SEIZE, child, NULL, (long)PTRACE_O_TRACEEXEC) == 0;
}

/* Signals that come before are passed on. */
static bool await_stop(pid_t child, int status)
{
    for (siginfo_t info; waitid(P_PID, (id_t)child, &info, WEXITED | WSTOPPED | WNOWAIT) == 0 &&
                         info.si_code == CLD_TRAPPED;) {
        waitid(P_PID, (id_t)child, &info, WSTOPPED | WNOHANG);
        if (info.si_status == status)
            return true;
        ptrace(PTRACE_CONT, child, NULL, (long)(info.si_status >> 8 ? 0 : info.si_status));
    }
    return false;
}

bool traced_start_await_exec(pid_t child)
{
    return await_stop(child, AT_EXEC);
}

bool traced_start_run_to(struct tracee *tracee, uint64_t address)
{
    const struct address_space *space = &tracee->space;
    const struct trap *trap = &trap_instruction;
    struct traced_thread thread = {.id = space->pid, .is_stopped = true};
    uint8_t original[sizeof trap->bytes];
    if (!address_space_read(space, address, original, trap->size_bytes) ||
        !address_space_write(space, address, trap->bytes, trap->size_bytes))
        return false;
    for (long passed = 0;; passed = SIGTRAP) {
        if (ptrace(PTRACE_CONT, thread.id, NULL, passed) || !await_stop(thread.id, SIGTRAP) ||
            !stopped_read_registers(thread.id, &thread.registers))
            return false;
        if (stopped_pc(&thread.registers) == address + trap->passed_bytes)
            break;
    }
    address_space_write(space, address, original, trap->size_bytes);
    stopped_set_pc(&thread.registers, address);
    ptrace(PTRACE_GETSIGMASK, thread.id, sizeof thread.signal_mask, &thread.signal_mask);
    arrput(tracee->threads, thread);
    return tracee_commit(&thread);
}

void traced_start_let_go(pid_t child)
{
    ptrace(PTRACE_DETACH, child, NULL, NULL);
}
