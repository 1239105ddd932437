#include "ptrace/sandbox.h"

#include "base/macros.h"
#include "base/procfs.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool sandbox_is_stricter(pid_t thread)
{
    struct procfs_text status = procfs_status(thread), own = procfs_status(getpid());
    return procfs_number(&status, "Seccomp") > procfs_number(&own, "Seccomp") ||
           procfs_number(&status, "Seccomp_filters") > procfs_number(&own, "Seccomp_filters");
}

static void read_filters(pid_t thread, struct filters *out)
{
    static struct sock_filter rules[BPF_MAXINSNS];
    long count, position = 0;
    while ((count = ptrace(PTRACE_SECCOMP_GET_FILTER, thread, position, rules)) > 0) {
        filters_add(out, rules, (size_t)count);
        position++;
    }
    out->has_unknown |= errno != ENOENT || position == 0;
}

bool sandbox_read(const struct tracee *tracee, const struct traced_thread *thread, bool is_joining,
                  struct filters *out, struct error *err)
{
#define CALL(name, is_for_joining, ...)                                                            \
    {                                                                                              \
#name, is_for_joining, SYS_##name,                                                         \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
    static const struct {
        const char *name;
        bool is_for_joining;
        long number, arguments[6];
    } needed[] = {
        CALL(gettid, false, 0),
        CALL(tkill, false, 1, REMOTE_DONE_SIGNAL),
        CALL(sched_yield, false, 0),
        CALL(rt_sigprocmask, false, SIG_SETMASK, 1, 0, 8),
        CALL(rt_sigprocmask, true, -1, 1, 0, 8),
        CALL(clock_gettime, true, CLOCK_THREAD_CPUTIME_ID),
        CALL(clock_gettime, true, CLOCK_PROCESS_CPUTIME_ID),
        CALL(mmap, true, 0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1),
        CALL(mprotect, true, 0, 1, PROT_READ | PROT_WRITE | PROT_EXEC),
        CALL(mprotect, true, 0, 1, PROT_READ | PROT_EXEC),
        CALL(socket, true, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK),
        CALL(connect, true, 0),
        CALL(sendmsg, true, 0),
    };
#undef CALL
    out->count = out->has_unknown = 0;
    if (sandbox_is_stricter(thread->id))
        read_filters(thread->id, out);
    else if (thread != tracee->threads && sandbox_is_stricter(tracee->threads->id))
        read_filters(tracee->threads->id, out);
    if (out->has_unknown)
        return error_set(err, "its seccomp filter might kill it for a system call of gcblame's "
                              "agent; run gcblame as root, which can read the filter, or start the "
                              "program under gcblame");
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if ((is_joining || !needed[i].is_for_joining) &&
            !filters_allow(out, needed[i].number, needed[i].arguments))
            return error_set(err,
                             "its seccomp filter forbids %s, which gcblame needs; allow that call",
                             needed[i].name);
    return true;
}
