/* The one way into the kernel, and clocks and files. */
#include "agent/host/host.h"
#include "agent/host/sandbox.h"
#include "arch/stubs.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

THREAD_LOCAL int host_error;

long system_call(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long); // NOLINT(*.Uninitialized): it has been started
    va_end(arguments);
    long result = sandbox_allows(number, words) ? stub_system_call(number, words) : -EPERM;
    if (host_is_error(result))
        host_error = (int)-result;
    return result;
}

static uint64_t cpu_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    system_call(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t host_thread_cpu_ns(void)
{
    return cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t host_process_cpu_ns(void)
{
    return cpu_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

uint64_t host_short_work_cpu_ns(uint64_t start_ns)
{
    /* Any longer, and the thread was off the CPU. */
    const uint64_t longest_ns = 200000;
    uint64_t elapsed_ns = host_now_ns() - start_ns;
    return MIN(elapsed_ns, longest_ns);
}

/* The peak in getrusage would be the parent's, if that was larger at the fork. */
struct resident host_resident(void)
{
    char status[RESIDENT_TEXT_BYTES] = "";
    int file = host_open("/proc/self/status");
    if (file >= 0)
        system_call(SYS_read, file, status, sizeof status - 1);
    host_close(file);
    return resident_parse(status);
}

uint64_t host_limit(int resource)
{
    struct rlimit limit = {0};
    system_call(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

int host_open(const char *path)
{
    long descriptor = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    return descriptor < 0 ? -1 : (int)descriptor;
}

void host_close(int descriptor)
{
    int cause = host_error;
    if (descriptor >= 0)
        system_call(SYS_close, descriptor);
    host_error = cause;
}

size_t host_arguments(char *out, size_t size_bytes)
{
    int file = host_open("/proc/self/cmdline");
    long read_bytes = file < 0 ? 0 : system_call(SYS_read, file, out, size_bytes);
    host_close(file);
    return read_bytes < 0 ? 0 : (size_t)read_bytes;
}
