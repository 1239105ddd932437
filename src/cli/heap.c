#include "base/clock.h"
#include "base/containers.h"
#include "cli/input.h"
#include "cli/progress.h"
#include "cli/recording.h"
#include "cli/report_options.h"
#include "heap/v8.h"

#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <unistd.h>

static bool parse_time(struct snapshots *out, const struct arguments *arguments, struct error *err)
{
    const char *at = flag_text(arguments, "at");
    if (at && flag_text(arguments, "pid"))
        return error_set(err,
                         "--at is for a program that gcblame starts; with --pid the snapshot is "
                         "taken now, and with --duration once more");
    out->time = !at || strcmp(at, "peak") == 0 ? AT_PEAK
                : strcmp(at, "exit") == 0      ? AT_EXIT
                                               : AT_GIVEN;
    return out->time != AT_GIVEN || flag_duration_ns(arguments, "at", &out->at_ns, err) ||
           error_set(err, "--at takes peak, exit or a time such as 2.5 or 500ms, not '%s'", at);
}

static void keep_interval(void *profile, struct interval *interval)
{
    arrput(((struct profile *)profile)->intervals, *interval);
    *interval = (struct interval){0};
}

/* Ctrl-C cuts the wait short. */
static void wait_until(uint64_t deadline_ns)
{
    sigset_t interrupt, before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, &before);
    for (uint64_t now_ns; (now_ns = clock_now_ns()) < deadline_ns;) {
        uint64_t left_ns = deadline_ns - now_ns;
        if (sigtimedwait(
                &interrupt, NULL,
                &(struct timespec){(time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S)}) > 0)
            break;
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}

/* A failure of the second snapshot leaves the first to show. */
static bool take_second(struct snapshots *snapshots, const struct recorder_options *target,
                        int pidfd, struct error *err)
{
    progress_clear();
    if (isatty(STDERR_FILENO))
        fputs("Took the first snapshot. Ctrl-C takes the second sooner.\n", stderr);
    wait_until(snapshots->origin_ns + target->duration_ns);
    snapshots->progress = progress_on_terminal();
    if (pidfd_send_signal(pidfd, 0, NULL, 0)) /* its pid may be another's by now */
        return error_set(err, "process %d ended before the second snapshot", target->pid);
    return snapshots_take_now(snapshots, target->pid, err);
}

/* Like recording_run, but nothing is loaded into the program. */
static bool look_at_running(struct recording *recording, const struct arguments *arguments,
                            int *status)
{
    struct snapshots *snapshots = &recording->snapshots;
    struct recorder_options *target = &recording->options;
    profile_init(&recording->profile);
    snapshots->profile = snapshots->context = &recording->profile;
    snapshots->on_interval = keep_interval;
    snapshots->progress = progress_on_terminal();

    struct error err;
    struct profile_writer *writer = NULL;
    bool ok = target_parse(target, arguments, &err) &&
              (!recording->path || (writer = profile_writer_open(recording->path, &err)));
    int pidfd = ok ? pidfd_open(target->pid, 0) : -1;
    ok = ok && snapshots_take_now(snapshots, target->pid, &err) &&
         (!target->duration_ns || take_second(snapshots, target, pidfd, &err));
    progress_clear();
    *status = ok ? 0 : command_fail(arguments, &err);
    const struct profile *profile = &recording->profile;
    if (writer && snapshots->count &&
        !(recording->is_saved = profile_writer_append(writer, profile, profile->intervals,
                                                      arrlenu(profile->intervals), &err)))
        *status = command_fail(arguments, &err);
    profile_writer_close(writer);
    if (pidfd >= 0)
        close(pidfd);
    return snapshots->count;
}

static bool write_graph(FILE *out, const char *path, const struct heap_graph *graph,
                        struct error *err)
{
    struct progress progress = progress_on_terminal();
    v8_write(out, graph, &progress);
    progress_clear();
    return output_close(out, path, err);
}

static bool show(struct recording *recording, const struct arguments *arguments,
                 const struct report_options *report, struct error *err)
{
    const char *graph_path = flag_text(arguments, "snapshot");
    if (!report_print(recording->options.pid ? stdout : stderr, &recording->profile, report, err))
        return false;
    if (report->format == REPORT_TEXT)
        recording_say_saved(recording, (const char *[]){"report --top 0 --by holder", NULL});
    FILE *out =
        graph_path ? output_open(graph_path, (const char *[]){recording->path, NULL}, err) : NULL;
    return !graph_path || (out && write_graph(out, graph_path, &recording->snapshots.graph, err));
}

/* So that a bad path is told before the work, and nothing is emptied for a snapshot that fails. */
static bool check_graph_path(const char *path, struct error *err)
{
    if (path && strcmp(path, "-") == 0)
        return error_set(err, "--snapshot needs a file, since the report has standard output");
    struct profile_writer *writer = path ? profile_writer_open(path, err) : NULL;
    profile_writer_close(writer);
    return !path || writer;
}

static int heap_main(const struct arguments *arguments)
{
    struct recording recording = {.path = flag_text(arguments, "output"),
                                  .takes_snapshots = true,
                                  .snapshots.keeps_graph = flag_text(arguments, "snapshot")};
    struct report_options report;
    struct error err;
    if (!parse_time(&recording.snapshots, arguments, &err) ||
        !check_graph_path(flag_text(arguments, "snapshot"), &err) ||
        !report_options_parse(&report, arguments, &err))
        return command_fail(arguments, &err);
    report.view = VIEW_HOLDER;

    int status;
    bool has_profile = (flag_text(arguments, "pid") ? look_at_running : recording_run)(
        &recording, arguments, &status);
    if (has_profile &&
        !(recording.snapshots.count ? show(&recording, arguments, &report, &err)
                                    : recording_explain_no_snapshot(&recording, &err))) {
        int own_status = command_fail(arguments, &err);
        status = status ? status : own_status;
    }
    graph_free(&recording.snapshots.graph);
    profile_free(&recording.profile);
    report_options_free(&report);
    return status;
}

static const struct flag flags[] = {
    {"pid", 'p', "PID", "look at this running program, instead of starting one"},
    {"duration", 'd', "SECONDS",
     "with --pid: take a second snapshot after this long, and say what grew"},
    {"at", 0, "WHEN",
     "for a program that it starts: peak (the default), exit, or a number of seconds"},
    {"output", 'o', "FILE", "save the holders as a profile, for report and export"},
    {"snapshot", 0, "OUT",
     "write the whole graph as a .heapsnapshot, for Chrome's DevTools and memlab"},
    {"top", 0, "N", "show at most N holders, or all of them for 0"},
    {"json", 0, NULL, "print the report as JSON"},
    {0},
};

const struct command heap_command = {
    .name = "heap",
    .summary = "say who holds a program's memory, and which holder grows",
    .usage = "[OPTION...] --pid PID [--duration SECONDS]\n[OPTION...] [--at peak|exit|SECONDS] -- "
             "PROGRAM [ARGUMENT...]",
    .description = "Takes a snapshot of the heap, and ranks top-level values, stacks, C roots and\n"
                   "finalisers by what each keeps alive. The program stops only to fork a copy of\n"
                   "itself. No output holds the program's data.\n\n"
                   "With --pid the report goes to standard output, and the status is 0, or 125 on\n"
                   "failure. Otherwise it goes to standard error, and the status is as for run.",
    .flags = {flags},
    .launches = true,
    .main = heap_main,
};
