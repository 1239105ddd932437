#include "agent/perf_events.h"

#include "agent/agent.h"
#include "agent/link.h"
#include "base/macros.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int open_count;

static int open_event(struct perf_event_attr *attributes, pid_t thread)
{
    /* A filter of the program's own, such as systemd's, may answer this call by killing it. */
    if (!agent.settings.cpu.is_filtered && prctl(PR_GET_SECCOMP) != 0) {
        errno = EPERM;
        return -1;
    }
    return (int)syscall(SYS_perf_event_open, attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Into the last eighth of the numbers allowed: out of the way of select, if the limit lets it. */
static int move_out_of_the_way(int descriptor)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int end = (int)MIN(limit.rlim_cur, 2048), moved = -1;
    errno = EMFILE;
    if (open_count < end / 8)
        moved = fcntl(descriptor, F_DUPFD_CLOEXEC, end - end / 8);
    int cause = errno;
    close(descriptor);
    errno = cause;
    return moved;
}

bool counter_open(struct counter *counter, struct perf_event_attr attributes)
{
    int descriptor = open_event(&attributes, 0);
    if (descriptor < 0 || (descriptor = move_out_of_the_way(descriptor)) < 0)
        return false;
    ioctl(descriptor, PERF_EVENT_IOC_ID, &counter->id);
    counter->descriptor = descriptor;
    open_count++;
    return true;
}

static bool is_still_ours(const struct counter *counter, int descriptor)
{
    uint64_t id;
    return descriptor && ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0 && id == counter->id;
}

/* Through syscall(), since libc's read and close are points where a thread can be cancelled. */
bool counter_read(const struct counter *counter, struct event_reading *out)
{
    int descriptor = counter->descriptor;
    return is_still_ours(counter, descriptor) &&
           syscall(SYS_read, descriptor, out, sizeof *out) == sizeof *out;
}

void counter_close(struct counter *counter)
{
    int descriptor = atomic_exchange(&counter->descriptor, 0);
    if (is_still_ours(counter, descriptor))
        syscall(SYS_close, descriptor);
    open_count -= descriptor != 0;
}

static void share_totals_of(pid_t thread)
{
    const struct cpu_settings *settings = &agent.settings.cpu;
    for (uint32_t event = 0; event < settings->event_count; event++) {
        struct perf_event_attr attributes = event_attributes_with_threads(&settings->events[event]);
        int descriptor = open_event(&attributes, thread);
        if (descriptor >= 0) {
            link_send_counter(event, descriptor);
            close(descriptor);
        } else if (errno != ESRCH) {
            link_report_note("it could not open a counter of events: %m");
        }
    }
}

void counters_share_totals(void)
{
    int threads = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (threads < 0) {
        share_totals_of(0);
        return;
    }
    _Alignas(struct dirent64) char entries[1024];
    for (ssize_t size; (size = getdents64(threads, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            if (*entry->d_name != '.')
                share_totals_of((pid_t)strtol(entry->d_name, NULL, 10));
            at += entry->d_reclen;
        }
    }
    close(threads);
}
