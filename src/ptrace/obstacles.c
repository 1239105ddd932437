#include "ptrace/obstacles.h"

#include "base/containers.h"
#include "base/procfs.h"
#include "ptrace/sandbox.h"
#include "symbols/stripped.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool check_state(pid_t pid, const struct procfs_text *status, struct error *err)
{
    if (!*status->text)
        return error_set(err, "there is no such process; find its pid with: pgrep -a NAME");
    if (procfs_number(status, "Tgid") != pid)
        return error_set(err, "that is a thread; give the pid of its process, %ld",
                         procfs_number(status, "Tgid"));
    if (*procfs_field(status, "State") == 'Z')
        return error_set(err, "it has ended");
    if (*procfs_field(status, "State") == 'T')
        return error_set(err, "it is stopped; continue it first with: kill -CONT %d", pid);
    return true;
}

bool obstacles_check_remote_calls(pid_t pid, struct error *err)
{
    struct procfs_text status = procfs_status(pid);
    if (!check_state(pid, &status, err))
        return false;
    if (sandbox_is_stricter(pid))
        return error_set(err, "its seccomp filter might kill it for a system call of gcblame's "
                              "agent; run it without the filter, or start it under gcblame");
    return true;
}

bool obstacles_check(pid_t pid, struct error *err)
{
    struct procfs_text status = procfs_status(pid);
    struct procfs_text clocks = procfs_read("/proc/%d/timens_offsets", pid);
    if (!check_state(pid, &status, err))
        return false;
    return !*clocks.text ||
           strcmp(clocks.text, procfs_read("/proc/self/timens_offsets").text) == 0 ||
           error_set(err,
                     "it has a time namespace, whose clocks differ from gcblame's; use: nsenter "
                     "--target %d --time gcblame ...",
                     pid);
}

bool obstacles_explain_refusal(pid_t pid, int cause, struct error *err)
{
    struct procfs_text status = procfs_status(pid);
    if (!check_state(pid, &status, err))
        return false;
    long tracer = procfs_number(&status, "TracerPid"), owner = procfs_number(&status, "Uid");
    char scope = *procfs_read("/proc/sys/kernel/yama/ptrace_scope").text;
    if (tracer)
        return error_set(
            err, "process %ld is tracing it already; end that debugger or strace first", tracer);
    if (scope == '3')
        return error_set(err, "kernel.yama.ptrace_scope is 3, which forbids attaching until the "
                              "next boot; start the program under gcblame instead");
    if (geteuid() != 0 && owner != geteuid())
        return error_set(err, "it belongs to another user (uid %ld); run gcblame with sudo", owner);
    if (geteuid() != 0 && scope > '0')
        return error_set(err,
                         "kernel.yama.ptrace_scope is %c; run gcblame with sudo, or allow "
                         "attaching with: sudo sysctl kernel.yama.ptrace_scope=0",
                         scope);
    return error_set(err,
                     "the kernel does not let gcblame trace it (%s); run gcblame as root, and in a "
                     "container with CAP_SYS_PTRACE",
                     strerror(cause));
}

bool obstacles_explain_failure(const struct tracee *tracee, struct error *err)
{
    switch (tracee->failure) {
    case ESRCH:
        return error_set(err, "it ended, or became another program");
    case EBUSY:
        return error_set(err, "it stayed inside C code or a collection for 5 seconds; try again");
    case ETIMEDOUT:
        return error_set(err, "one of its threads is stuck in the kernel or on a lock; try again");
    case EFAULT:
        return error_set(err, "gcblame's agent faulted, and its thread was put back as it was");
    default:
        return obstacles_explain_refusal(tracee->space.pid, tracee->failure, err);
    }
}

static bool is_packed(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool is_so = stripped_is_packed(descriptor);
    if (descriptor >= 0)
        close(descriptor);
    return is_so;
}

bool obstacles_explain_no_runtime(const struct address_space *space, struct error *err)
{
    bool is_static = false, has_code = false;
    arreach (mapped, space->files) {
        if (mapped->file.recovery.missing)
            return error_set(err,
                             "it is statically linked and stripped, and gcblame cannot be sure of "
                             "%s; profile a build that has its symbols",
                             mapped->file.recovery.missing);
        is_static |= mapped->file.is_static;
        has_code |= mapped->descriptor >= 0;
    }
    if (is_packed(space->pid))
        return error_set(err, OBSTACLE_PACKED);
    if (!has_code || !address_space_exists(space))
        return error_set(err, "it was ending, or becoming another program; try again");
    if (is_static)
        return error_set(err, OBSTACLE_STATIC);
    return error_set(err, "it is not an OCaml program, or does not export the runtime's symbols. "
                          "If it is a wrapper, give the pid of the program that it started");
}
