#include "record/recorder.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/text.h"
#include "record/attach.h"
#include "record/cpu_setup.h"
#include "record/launch.h"
#include "record/processes.h"
#include "record/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* A busy agent takes some 100 ms to fill its ring, or 25 with the smallest minor heap. */
static const uint64_t calm_drain_period_ns = 50 * NS_PER_MS, busy_drain_period_ns = 25 * NS_PER_MS;
static const uint64_t shortest_interval_ns = 50 * NS_PER_MS, longest_interval_ns = NS_PER_S;

struct recorder {
    struct recorder_options options;
    struct profile *profile;
    struct recorder_result result;
    int poller, timer;
    struct signals signals;
    struct listener listener;
    struct processes processes;
    pid_t command; /* 0 once it has ended */
    int command_pidfd;
    struct error silence; /* as in struct launched */
    struct rlimit descriptor_limit;
    uint64_t next_drain_ns, next_interval_ns;
    bool is_asked_to_stop;
};

static uint64_t elapsed_ns(const struct recorder *recorder)
{
    return clock_now_ns() - recorder->processes.context.origin_ns;
}

/* An event's data is the pid of a process that has ended, this, or 0. */
enum { TIMER_EVENT = -1 };

static void watch(const struct recorder *recorder, int descriptor, pid_t pid)
{
    epoll_ctl(recorder->poller, EPOLL_CTL_ADD, descriptor,
              &(struct epoll_event){.events = EPOLLIN, .data.u64 = (uint64_t)pid});
}

static void schedule(struct recorder *recorder, uint64_t now_ns)
{
    uint64_t fixed_ns = recorder->options.interval_ns;
    if (now_ns >= recorder->next_interval_ns)
        recorder->next_interval_ns =
            fixed_ns ? now_ns - now_ns % fixed_ns + fixed_ns
                     : now_ns + CLAMP(now_ns / 16, shortest_interval_ns, longest_interval_ns);
    bool is_busy = recorder->processes.context.has_busy_ring || recorder->options.sample_words ||
                   (recorder->options.lines && now_ns == 0);
    uint64_t drain_period_ns = is_busy ? busy_drain_period_ns : calm_drain_period_ns;
    recorder->processes.context.has_busy_ring = false;
    recorder->next_drain_ns = MIN(now_ns + drain_period_ns, recorder->next_interval_ns);
    if (recorder->options.duration_ns)
        recorder->next_drain_ns = MIN(recorder->next_drain_ns, recorder->options.duration_ns);
    uint64_t due_ns = recorder->processes.context.origin_ns + recorder->next_drain_ns;
    struct itimerspec due = {.it_value = {(time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S)}};
    timerfd_settime(recorder->timer, TFD_TIMER_ABSTIME, &due, NULL);
}

static void free_recorder(struct recorder *recorder)
{
    listener_close(&recorder->listener);
    signals_close(&recorder->signals);
    setrlimit(RLIMIT_NOFILE, &recorder->descriptor_limit);
    int descriptors[] = {recorder->poller, recorder->timer, recorder->command_pidfd};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    free(recorder);
}

static void begin_session(struct recorder *recorder)
{
    const struct recorder_options *options = &recorder->options;
    uint64_t sample_words =
        options->sample_words ? options->sample_words : RECORDER_DEFAULT_SAMPLE_WORDS;
    recorder->profile->session =
        (struct session){.started_unix_ns = clock_ns(CLOCK_REALTIME),
                         .has_lines = options->lines,
                         .sample_words = options->lines ? sample_words : 0};
    bool is_sampled = options->is_sampled || !recorder_counts_exactly();
    if (options->lines && is_sampled && !options->is_sampled)
        profile_add_gap(recorder->profile,
                        "On " ARCH_NAME " there is no --exact, so words were sampled.");
    recorder->processes = (struct processes){
        .context = {.builder = {.profile = recorder->profile,
                                .binaries = &recorder->processes.binaries,
                                .max_stacks = options->max_stacks},
                    .origin_ns = clock_now_ns(),
                    .on_interval = options->on_interval,
                    .sink_context = options->context},
        .settings = {.seed = options->seed,
                     .wants_lines = options->lines,
                     .is_sampled = is_sampled,
                     .sample_words = (uint32_t)sample_words,
                     .is_rate_fixed = options->sample_words || options->seed,
                     .is_lasting = options->is_lasting,
                     .wants_exit = options->on_exit != NULL},
        .on_exit = options->on_exit,
        .binaries = {.is_sampled = is_sampled, .needs_frames = options->cpu_hz != 0},
        .poller = recorder->poller,
    };
    recorder->processes.settings.cpu =
        cpu_setup(options, recorder->profile, recorder->processes.context.event_names);
}

static bool launch(struct recorder *recorder, int *failure_status, struct error *err)
{
    char *command = text_command_line(recorder->options.command);
    recorder->profile->session.command = profile_intern_string(recorder->profile, command);
    free(command);
    struct launched launched =
        launch_command(&recorder->options, &recorder->listener.key,
                       &recorder->signals.original_mask, failure_status, err);
    if (!(recorder->command = launched.pid))
        return false;
    recorder->processes.launched_pid = recorder->command;
    recorder->command_pidfd = pidfd_open(recorder->command, 0);
    watch(recorder, recorder->command_pidfd, recorder->command);
    error_set(&recorder->silence, "%s", launched.silence);
    if (launched.is_traced)
        attach_at_start(&recorder->processes, &recorder->listener, launched.pid,
                        &recorder->silence);
    return true;
}

static bool attach(struct recorder *recorder, struct error *err)
{
    struct profile *profile = recorder->profile;
    struct processes *processes = &recorder->processes;
    profile->session.is_attached = processes->is_attached = true;
    processes->launched_pid = recorder->options.pid;
    if (!attach_join(processes, &recorder->listener, recorder->options.pid, err)) {
        arreach (reader, processes->readers)
            process_reader_give_up(&processes->context, *reader, err->message);
        processes_free(processes);
        return false;
    }
    profile->session.started_unix_ns = clock_ns(CLOCK_REALTIME);
    profile->session.command = profile->processes[0].command;
    return true;
}

static bool check_kernel(struct error *err)
{
    int own = pidfd_open(getpid(), 0);
    return (own >= 0 && close(own) == 0) ||
           error_set(err, "cannot watch processes: %s; gcblame needs Linux 5.3 or later",
                     strerror(errno));
}

struct recorder *recorder_start(const struct recorder_options *options, struct profile *profile,
                                int *failure_status, struct error *err)
{
    struct recorder *recorder = memory_zeroed(1, sizeof *recorder);
    *recorder = (struct recorder){.options = *options,
                                  .profile = profile,
                                  .poller = epoll_create1(EPOLL_CLOEXEC),
                                  .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
                                  .listener.socket = -1,
                                  .command_pidfd = -1};
    getrlimit(RLIMIT_NOFILE, &recorder->descriptor_limit);
    *failure_status = 125;
    bool ok = signals_open(&recorder->signals, options->command, err) && check_kernel(err) &&
              listener_open(&recorder->listener, recorder->poller,
                            options->command ? 0 : options->pid, err);
    begin_session(recorder);
    if (!ok ||
        !(options->command ? launch(recorder, failure_status, err) : attach(recorder, err))) {
        free_recorder(recorder);
        return NULL;
    }
    /* A descriptor for each process and binary; only now, so that the program keeps its limit. */
    rlim_t most = recorder->descriptor_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    watch(recorder, recorder->timer, TIMER_EVENT);
    watch(recorder, recorder->signals.descriptor, 0);
    schedule(recorder, 0);
    return recorder;
}

static struct process *last_row_of_command(struct recorder *recorder)
{
    struct process *rows = recorder->profile->processes;
    for (ptrdiff_t at = arrlen(rows) - 1; at >= 0; at--)
        if (rows[at].is_launched)
            return &rows[at];
    const char *program = recorder->options.command[0];
    return processes_add_silent(&recorder->processes, program, recorder->silence.message);
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * 1000;
}

static void reap_command(struct recorder *recorder)
{
    int status = 0;
    struct rusage usage = {0};
    wait4(recorder->command, &status, 0, &usage);
    recorder->command = recorder->processes.launched_pid = 0;
    close(recorder->command_pidfd);
    recorder->command_pidfd = -1;

    struct recorder_result *result = &recorder->result;
    result->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    result->tree_cpu_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
    result->peak_resident_bytes = (uint64_t)usage.ru_maxrss * 1024;
    /* Whoever interrupted the command does not mean to wait for what it left behind. */
    recorder->is_asked_to_stop |= result->signal_heard != 0;
}

/* The command's clock can be read until it is reaped, and its status is wanted in the last write.
 */
static void note_status_of_command(struct recorder *recorder)
{
    siginfo_t ending = {0};
    waitid(P_PID, (id_t)recorder->command, &ending, WEXITED | WNOWAIT);
    struct process *row = last_row_of_command(recorder);
    row->end = ending.si_code == CLD_EXITED ? END_EXITED : END_SIGNALED;
    row->end_code = (uint64_t)ending.si_status;
}

static void handle_end(struct recorder *recorder, pid_t pid)
{
    bool is_command = pid == recorder->command;
    if (is_command)
        note_status_of_command(recorder);
    struct process_reader *reader = processes_find(&recorder->processes, pid);
    if (reader)
        processes_end(&recorder->processes, reader);
    if (is_command)
        reap_command(recorder);
}

void recorder_flush(struct recorder *recorder)
{
    struct processes *processes = &recorder->processes;
    /* A short run mentions each loss once, at its end. */
    if (elapsed_ns(recorder) > 10 * NS_PER_S)
        losses_report(&processes->context.losses, recorder->profile, false);
    arreach (reader, processes->readers)
        process_reader_end_interval(&processes->context, *reader);
}

static void do_timed_work(struct recorder *recorder)
{
    uint64_t now_ns = elapsed_ns(recorder);
    uint64_t duration_ns = recorder->options.duration_ns;
    bool is_time_up = duration_ns && now_ns >= duration_ns;
    recorder->is_asked_to_stop |= is_time_up;
    if (is_time_up || now_ns < recorder->next_drain_ns)
        return;
    if (now_ns >= recorder->next_interval_ns)
        recorder_flush(recorder);
    else
        arreach (reader, recorder->processes.readers)
            process_reader_drain(&recorder->processes.context, *reader);
    if (!recorder->command)
        processes_end_replaced(&recorder->processes);
    schedule(recorder, now_ns);
}

static void handle_events(struct recorder *recorder, const struct epoll_event *events, int count)
{
    int heard = signals_take(&recorder->signals, recorder->command);
    if (heard) {
        recorder->result.signal_heard = heard;
        recorder->is_asked_to_stop |= !recorder->command;
    }
    /* All that a process sent comes before its end. */
    listener_serve(&recorder->listener, processes_handle, &recorder->processes);
    processes_end_vanished(&recorder->processes);
    for (int i = 0; i < count; i++)
        if ((pid_t)events[i].data.u64 > 0)
            handle_end(recorder, (pid_t)events[i].data.u64);
}

bool recorder_step(struct recorder *recorder, int timeout_ms)
{
    struct epoll_event events[64];
    int count = epoll_wait(recorder->poller, events, COUNT_OF(events), timeout_ms);
    if (count > 1 || (count == 1 && (pid_t)events[0].data.u64 != TIMER_EVENT))
        handle_events(recorder, events, count);
    do_timed_work(recorder);

    bool is_running = processes_are_running(&recorder->processes);
    return recorder->command || (is_running && !recorder->is_asked_to_stop);
}

int recorder_descriptor(const struct recorder *recorder)
{
    return recorder->poller;
}

uint64_t recorder_origin_ns(const struct recorder *recorder)
{
    return recorder->processes.context.origin_ns;
}

struct recorded_process *recorder_running(const struct recorder *recorder)
{
    struct recorded_process *running = NULL;
    arreach (reader, recorder->processes.readers)
        if ((*reader)->runtime)
            arrput(running, ((struct recorded_process){(*reader)->pid, (*reader)->process}));
    return running;
}

bool recorder_awaits_background(const struct recorder *recorder)
{
    arreach (reader, recorder->processes.readers)
        if ((*reader)->runtime)
            return !recorder->command && recorder->options.command;
    return false;
}

struct recorder_result recorder_finish(struct recorder *recorder)
{
    struct profile *profile = recorder->profile;
    if (recorder->processes.is_attached)
        attach_leave_all(&recorder->processes, &recorder->listener);
    processes_free(&recorder->processes);
    losses_report(&recorder->processes.context.losses, profile, true);
    cpu_recording_finish(&recorder->processes.context.cpu, profile);
    profile->session.wall_ns = elapsed_ns(recorder);
    profile->session.is_finished = true;
    struct recorder_result result = recorder->result;
    arreach (process, profile->processes)
        result.has_profiled |= process->status != PROCESS_UNPROFILED;
    free_recorder(recorder);
    return result;
}

bool recorder_counts_exactly(void)
{
    return ARCH_COUNTS_SITES;
}
