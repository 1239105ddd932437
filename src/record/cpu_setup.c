#include "record/cpu_setup.h"

#include "base/macros.h"
#include "base/memory.h"
#include "record/event_names.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* Tries it on gcblame itself. Returns 0 or an errno. */
static int try_event(struct perf_event_attr attributes)
{
    attributes.disabled = 1;
    int descriptor = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    return descriptor < 0 ? errno : close(descriptor);
}

static bool is_forbidden(int cause)
{
    return cause == EACCES || cause == EPERM;
}

static void explain(struct profile *profile, const char *name, int cause, const char *outcome)
{
    if (is_forbidden(cause))
        profile_add_gap(profile,
                        "The event %s is forbidden, so %s. Set kernel.perf_event_paranoid to 2 or "
                        "less (1 for events in the kernel); in a container, allow perf_event_open.",
                        name, outcome);
    else
        profile_add_gap(profile, "The event %s is not supported here (%s), so %s.", name,
                        cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV
                            ? "there is no such counter, as in most virtual machines"
                            : strerror(cause),
                        outcome);
}

static char *parse(struct profile *profile, const char *text, struct event_kind *out,
                   const char *outcome)
{
    char *name = event_name_parse(text, out);
    if (!name)
        profile_add_gap(profile,
                        "The event '%.100s' is unknown, so %s. Use a name from `perf list hw sw "
                        "cache`, such as cache-misses, cycles, instructions or page-faults.",
                        text, outcome);
    return name;
}

/* Frees `name`. */
static uint64_t intern_name(struct profile *profile, char *name, const struct event_kind *kind)
{
    char *whole = memory_format("%s%s", name, kind->is_user_only ? ":u" : "");
    uint64_t string = profile_intern_string(profile, whole);
    free(whole);
    free(name);
    return string;
}

/* Leaving out the kernel would make these read 0. */
static bool happens_in_kernel(const struct event_kind *kind)
{
    return kind->type == PERF_TYPE_SOFTWARE && (kind->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                kind->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static void add_event(struct cpu_settings *settings, struct profile *profile, const char *text,
                      uint64_t names[MAX_EVENTS])
{
    const char *outcome = "it was not counted";
    struct event_kind kind;
    char *name = parse(profile, text, &kind, outcome);
    if (!name)
        return;
    int cause = try_event(event_attributes_with_threads(&kind));
    if (is_forbidden(cause) && !happens_in_kernel(&kind)) {
        kind.is_user_only = true;
        cause = try_event(event_attributes_with_threads(&kind));
    }
    if (cause) {
        explain(profile, name, cause, outcome);
        free(name);
        return;
    }
    uint64_t string = intern_name(profile, name, &kind);
    for (uint32_t i = 0; i < settings->event_count; i++)
        if (names[i] == string)
            return;
    if (settings->event_count == MAX_EVENTS) {
        profile_add_gap(profile, "Events after the first %d were not counted.", MAX_EVENTS);
        return;
    }
    names[settings->event_count] = string;
    settings->events[settings->event_count++] = kind;
}

static bool choose_driver(struct cpu_settings *settings, struct profile *profile, const char *text)
{
    const char *outcome = "CPU time drove the samples instead";
    char *name = parse(profile, text, &settings->driver, outcome);
    if (!name)
        return false;
    settings->driver.is_user_only = true;
    int cause = try_event(event_attributes_of_driver(settings));
    if (cause)
        explain(profile, name, cause, outcome);
    else if (happens_in_kernel(&settings->driver))
        profile_add_gap(profile,
                        "The event %s is not supported for sampling, since it happens in the "
                        "kernel, so %s.",
                        name, outcome);
    else
        settings->is_event_driven = true;
    if (settings->is_event_driven)
        profile->session.cpu_event = intern_name(profile, name, &settings->driver);
    else
        free(name);
    return settings->is_event_driven;
}

static void fit_timer(struct cpu_settings *settings, struct profile *profile)
{
    /* Older kernels send a CPU timer's signal from the tick itself, into any system call. */
    struct utsname system;
    if (uname(&system) == 0 && strverscmp(system.release, "5.10") < 0) {
        profile_add_gap(profile, "There are no CPU samples: before Linux 5.10 they could make the "
                                 "program's system calls fail with EINTR.");
        settings->hz = 0;
        return;
    }
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    uint32_t tick_hz = (uint32_t)((double)NS_PER_S / (double)MAX(tick.tv_nsec, 1) + 0.01);
    if (settings->hz > tick_hz)
        profile_add_gap(profile,
                        "CPU time was sampled at %u Hz, not %u: this kernel ticks no faster. "
                        "--cpu-event task-clock can go faster, and leaves out time in the kernel.",
                        tick_hz, settings->hz);
    settings->hz = MIN(settings->hz, tick_hz);
}

struct cpu_settings cpu_setup(const struct recorder_options *options, struct profile *profile,
                              uint64_t event_names[MAX_EVENTS])
{
    struct cpu_settings settings = {.hz = options->lines ? (uint32_t)options->cpu_hz : 0};
    if (settings.hz &&
        !(options->cpu_event && choose_driver(&settings, profile, options->cpu_event)))
        fit_timer(&settings, profile);
    profile->session.cpu_samples_hz = settings.hz;

    char *list = memory_format("%s", options->events ? options->events : ""), *rest = list;
    for (const char *word; (word = strsep(&rest, RECORDER_EVENT_SEPARATORS));)
        if (*word)
            add_event(&settings, profile, word, event_names);
    free(list);
    if (settings.event_count || settings.is_event_driven)
        settings.is_filtered = prctl(PR_GET_SECCOMP) != 0;
    return settings;
}
