#include "agent/cpu/perf_counters.h"

#include "agent/session/link.h"
#include "agent/session/session.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static atomic_int open_count;

static int open_event(struct perf_event_attr *attributes, pid_t thread)
{
    /* A filter of the program's own, such as systemd's, may answer this call by killing it. */
    if (!session_settings()->cpu.is_filtered && system_call(SYS_prctl, PR_GET_SECCOMP) != 0) {
        host_error = EPERM;
        return -1;
    }
    return (int)system_call(SYS_perf_event_open, attributes, thread, -1L, -1L,
                            PERF_FLAG_FD_CLOEXEC);
}

/* Into the last eighth of the numbers allowed: out of the way of select, if the limit lets it. */
static int move_out_of_the_way(int descriptor)
{
    uint64_t limit = host_limit(RLIMIT_NOFILE);
    int end = (int)MIN(limit, 2048), moved = -1;
    host_error = EMFILE;
    if (open_count < end / 8)
        moved = (int)system_call(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, end - end / 8);
    host_close(descriptor);
    return moved;
}

bool perf_counter_open(struct perf_counter *counter, struct perf_event_attr attributes)
{
    int descriptor = open_event(&attributes, 0);
    if (descriptor < 0 || (descriptor = move_out_of_the_way(descriptor)) < 0)
        return false;
    system_call(SYS_ioctl, descriptor, PERF_EVENT_IOC_ID, &counter->id);
    counter->descriptor = descriptor;
    open_count++;
    return true;
}

static bool is_still_ours(const struct perf_counter *counter, int descriptor)
{
    uint64_t id;
    return descriptor && system_call(SYS_ioctl, descriptor, PERF_EVENT_IOC_ID, &id) == 0 &&
           id == counter->id;
}

bool perf_counter_read(const struct perf_counter *counter, struct event_value *out)
{
    int descriptor = counter->descriptor;
    return is_still_ours(counter, descriptor) &&
           system_call(SYS_read, descriptor, out, sizeof *out) == sizeof *out;
}

void perf_counter_close(struct perf_counter *counter)
{
    int descriptor = atomic_exchange(&counter->descriptor, 0);
    if (is_still_ours(counter, descriptor))
        host_close(descriptor);
    open_count -= descriptor != 0;
}

static void share_totals_of(pid_t thread)
{
    const struct cpu_settings *settings = &session_settings()->cpu;
    for (uint32_t event = 0; event < settings->event_count; event++) {
        struct perf_event_attr attributes = event_attributes_with_threads(&settings->events[event]);
        int descriptor = open_event(&attributes, thread);
        if (descriptor >= 0) {
            link_send_counter(event, descriptor);
            host_close(descriptor);
        } else if (descriptor != -ESRCH) {
            link_send_error(MESSAGE_NOTE, "it could not open a counter of events");
        }
    }
}

static pid_t thread_named(const char *digits)
{
    pid_t thread = 0;
    while (*digits)
        thread = 10 * thread + (*digits++ - '0');
    return thread;
}

void perf_counters_share_totals(void)
{
    int threads = host_open("/proc/self/task");
    if (threads < 0) {
        share_totals_of(0);
        return;
    }
    _Alignas(struct dirent64) char entries[1024];
    for (ssize_t size;
         (size = system_call(SYS_getdents64, threads, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            if (*entry->d_name != '.')
                share_totals_of(thread_named(entry->d_name));
            at += entry->d_reclen;
        }
    }
    host_close(threads);
}
