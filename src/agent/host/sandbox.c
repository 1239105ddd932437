#include "agent/host/sandbox.h"

#include "agent/host/host.h"
#include "arch/stubs.h"
#include "base/peek.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <time.h>

/* The calls of one piece of work share a look. */
static const uint64_t look_period_ns = 200000;

static struct filters filters;
static void (*watcher)(bool is_stifling);
static long accounted_count; /* of filters: those found at first, and those learnt since */
static bool has_refused;

static THREAD_LOCAL uint64_t looked_ns;

/* Every pause or sample needs these, so the agent stands down rather than do without. */
static bool is_vital(long number, const long arguments[6])
{
    return number == SYS_clock_gettime || (number == SYS_rt_sigprocmask && arguments[0] == -1);
}

static bool allows_vital_calls(void)
{
    return filters_allow(&filters, SYS_clock_gettime, (long[6]){CLOCK_THREAD_CPUTIME_ID}) &&
           filters_allow(&filters, SYS_clock_gettime, (long[6]){CLOCK_PROCESS_CPUTIME_ID}) &&
           filters_allow(&filters, SYS_rt_sigprocmask, (long[6]){-1, 0, 0, 8}) &&
           filters_allow(&filters, SYS_rt_sigreturn, (long[6]){0});
}

static long call_if_allowed(long number, long first, long second, long third)
{
    const long arguments[6] = {first, second, third};
    return filters_allow(&filters, number, arguments) ? stub_system_call(number, arguments)
                                                      : -EPERM;
}

/* Negative if that cannot be read. */
static long count_filters(void)
{
    static const char field[] = "Seccomp_filters:\t";
    long file = call_if_allowed(SYS_openat, AT_FDCWD, (long)"/proc/thread-self/status",
                                O_RDONLY | O_CLOEXEC);
    long count = -1;
    size_t matched = 0;
    char text[512];
    for (long size; file >= 0 && matched < sizeof field &&
                    (size = call_if_allowed(SYS_read, file, (long)text, sizeof text)) > 0;) {
        for (const char *at = text; at < text + size && matched < sizeof field; at++) {
            if (field[matched] && *at != field[matched])
                matched = 0;
            else if (field[matched] || *at == '\n')
                matched++;
            else
                count = 10 * MAX(count, 0) + (*at - '0');
        }
    }
    if (file >= 0)
        call_if_allowed(SYS_close, file, 0, 0);
    return count;
}

static bool has_any_filter(void)
{
    return call_if_allowed(SYS_prctl, PR_GET_SECCOMP, 0, 0) > 0;
}

long sandbox_adopt(const struct filters *known)
{
    if (known && known->count)
        filters = *known;
    accounted_count = filters.count || has_any_filter() ? MAX(count_filters(), 1) : 0;
    return accounted_count;
}

void sandbox_watch(void (*on_filter)(bool is_stifling))
{
    watcher = on_filter;
    has_refused = false;
}

bool sandbox_allows(long number, const long arguments[6])
{
    if (is_vital(number, arguments))
        return true;
    uint64_t now_ns = host_now_ns();
    if (!filters.has_unknown && now_ns - looked_ns > look_period_ns) {
        looked_ns = now_ns;
        if (accounted_count ? count_filters() > accounted_count : has_any_filter())
            filters.has_unknown = true;
    }
    bool is_allowed = filters_allow(&filters, number, arguments);
    if (!is_allowed)
        has_refused = true;
    return is_allowed;
}

void sandbox_look_again(void)
{
    looked_ns = 0;
}

void sandbox_assume_the_worst(void)
{
    filters.has_unknown = true;
}

bool sandbox_has_refused(void)
{
    return has_refused;
}

/* False if the kernel will refuse it: libraries find out what is supported in that way. */
static bool read_filter(uintptr_t address, struct sock_fprog *out)
{
    struct peek peek = {0};
    if (!peek_bytes(&peek, address, out, sizeof *out) || !out->len || out->len > BPF_MAXINSNS)
        return false;
    for (size_t i = 0; i < out->len; i++)
        if (!peek_bytes(&peek, (uintptr_t)&out->filter[i], &(struct sock_filter){0},
                        sizeof *out->filter))
            return false;
    return true;
}

long sandbox_pass_on(long number, const long arguments[6])
{
    bool is_by_prctl = number == SYS_prctl && (int)arguments[0] == PR_SET_SECCOMP;
    bool is_strict = is_by_prctl
                         ? arguments[1] == SECCOMP_MODE_STRICT
                         : number == SYS_seccomp && (int)arguments[0] == SECCOMP_SET_MODE_STRICT &&
                               !(int)arguments[1];
    bool is_filter = is_by_prctl
                         ? arguments[1] == SECCOMP_MODE_FILTER
                         : number == SYS_seccomp && (int)arguments[0] == SECCOMP_SET_MODE_FILTER;
    struct sock_fprog filter;
    if (!watcher || filters.has_unknown ||
        !(is_strict || (is_filter && read_filter((uintptr_t)arguments[2], &filter))))
        return stub_system_call(number, arguments);

    uint32_t count_before = filters.count;
    watcher(false);
    if (is_filter)
        filters_add(&filters, filter.filter, filter.len);
    if (is_strict || !allows_vital_calls()) {
        filters.count = count_before;
        filters.has_unknown = false;
        watcher(true);
        filters.has_unknown = true;
    }
    accounted_count++;
    long result = stub_system_call(number, arguments);
    if (result < 0) {
        accounted_count--;
        filters.count = count_before;
    }
    return result;
}
