#include "cli/recording.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/text.h"
#include "cli/progress.h"
#include "record/tap.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

const struct flag recording_flags[] = {
    {"output", 'o', "FILE", "save the profile here (default: " PROFILE_DEFAULT_PATH ")"},
    {0},
};

const struct flag snapshot_flags[] = {
    {"heap", 0, NULL,
     "also find who holds the memory: near its peak, or with --pid at the start and the end"},
    {0},
};

bool recording_explain_no_snapshot(const struct recording *recording, struct error *err)
{
    const struct snapshots *snapshots = &recording->snapshots;
    if (*snapshots->failure.message)
        return error_set(err, "%s", snapshots->failure.message);
    if (snapshots->time == AT_GIVEN)
        return error_set(err, "no snapshot was taken, since the program ended before that time; "
                              "choose an earlier one, or --at exit");
    return error_set(err,
                     "no snapshot was taken, since the program did not come to an ordinary exit, "
                     "or freed its heap first; choose a moment with gcblame heap --at SECONDS");
}

const char *recording_path(const struct arguments *arguments)
{
    const char *path = flag_text(arguments, "output");
    return path ? path : PROFILE_DEFAULT_PATH;
}

void recording_say_saved(const struct recording *recording, const char *const *next)
{
    if (!recording->is_saved)
        return;
    char *word = text_command_line((char *[]){(char *)recording->path, NULL});
    char *path = text_printable(word);
    bool is_default = strcmp(recording->path, PROFILE_DEFAULT_PATH) == 0;
    fprintf(stderr, "Saved %s. Next: ", path);
    for (; *next; next++)
        fprintf(stderr, "gcblame %s%s%s%s", *next, is_default ? "" : " ", is_default ? "" : path,
                next[1] ? ", " : "\n");
    free(path);
    free(word);
}

static void write_out(struct recording *recording, const struct interval *intervals, size_t count)
{
    if (!recording->writer || profile_writer_append(recording->writer, &recording->profile,
                                                    intervals, count, &recording->write_error))
        return;
    recording->has_write_failed = true;
    profile_writer_close(recording->writer);
    recording->writer = NULL;
}

static void save_pending(struct recording *recording)
{
    write_out(recording, recording->pending, arrlenu(recording->pending));
    arreach (interval, recording->pending) {
        if (recording->keeps_intervals || interval->snapshots) {
            arrput(recording->profile.intervals, *interval);
            continue;
        }
        if (!recording->shows_nothing)
            profile_add_totals(&recording->profile, interval);
        interval_free(interval);
    }
    arrfree(recording->pending);
}

/* Beside a busy program, what costs is coming back to this work with cold caches. */
static void save_pending_if_due(struct recording *recording)
{
    const uint64_t period_ns = 400 * NS_PER_MS;
    uint64_t now_ns = clock_now_ns();
    if (recording->pending && now_ns >= recording->next_save_ns) {
        save_pending(recording);
        recording->next_save_ns = now_ns + period_ns;
    }
}

static void take_interval(void *context, struct interval *interval)
{
    struct recording *recording = context;
    if (recording->watcher) {
        write_out(recording, interval, 1);
        recording->watcher->take(recording->watcher->context, interval);
    } else {
        arrput(recording->pending, *interval);
        *interval = (struct interval){0};
    }
}

static void hear_exit(void *context, pid_t pid, size_t process, uint64_t exit_ns)
{
    snapshots_hear_exit(&((struct recording *)context)->snapshots, pid, process, exit_ns);
}

static void prepare_snapshots(struct recording *recording)
{
    struct snapshots *snapshots = &recording->snapshots;
    snapshots->profile = &recording->profile;
    snapshots->progress = progress_on_terminal();
    snapshots->on_interval = take_interval;
    snapshots->context = recording;
    if (recording->options.pid)
        snapshots->time = AT_BOTH_ENDS;
    else if (snapshots->time != AT_GIVEN)
        recording->options.on_exit = hear_exit;
}

static bool step(struct recording *recording, struct recorder *recorder)
{
    const struct watcher *watcher = recording->watcher;
    if (watcher)
        return watcher->step(watcher->context, recorder);
    return recording->takes_snapshots ? snapshots_step(&recording->snapshots, recorder)
                                      : recorder_step(recorder, -1);
}

static struct recorder_result record_to_the_end(struct recording *recording,
                                                struct recorder *recorder)
{
    bool has_explained = false;
    while (step(recording, recorder)) {
        save_pending_if_due(recording);
        if (!has_explained && recorder_awaits_background(recorder)) {
            fputs("gcblame: the command has ended, and an OCaml process that it started has not. "
                  "Still recording; Ctrl-C stops that and leaves the process running.\n",
                  stderr);
            has_explained = true;
        }
    }
    struct recorder_result result = recorder_finish(recorder);
    snapshots_finish(&recording->snapshots);
    progress_clear();
    return result;
}

/* Returns false if no gcblame serve has the program. */
static bool record_through_serve(struct recording *recording, const struct arguments *arguments,
                                 int *status)
{
    const struct recorder_options *options = &recording->options;
    if (!options->pid || !options->lines || recording->watcher)
        return false;
    struct profile profile;
    struct error err;
    enum tap_outcome outcome = tap_record(
        &profile, options, flag_text(arguments, "exact") || flag_text(arguments, "sampled"),
        options->events || options->cpu_event || recording->takes_snapshots, &err);
    if (outcome == TAP_NO_SERVER)
        return false;
    if (outcome == TAP_RECORDED) {
        profile_free(&recording->profile);
        recording->profile = profile;
        recording->is_saved = profile_writer_append(recording->writer, &profile, profile.intervals,
                                                    arrlenu(profile.intervals), &err);
    }
    profile_writer_close(recording->writer);
    *status = recording->is_saved ? 0 : command_fail(arguments, &err);
    return true;
}

bool recording_run(struct recording *recording, const struct arguments *arguments, int *status)
{
    profile_init(&recording->profile);
    recording->options.on_interval = take_interval;
    recording->options.context = recording;
    struct error err;
    if (!target_parse(&recording->options, arguments, &err) ||
        (recording->path && !(recording->writer = profile_writer_open(recording->path, &err)))) {
        *status = command_fail(arguments, &err);
        return false;
    }
    if (record_through_serve(recording, arguments, status))
        return recording->is_saved;
    if (recording->takes_snapshots)
        prepare_snapshots(recording);
    struct recorder *recorder =
        recorder_start(&recording->options, &recording->profile, status, &err);
    if (!recorder) {
        command_fail(arguments, &err);
        profile_writer_close(recording->writer);
        return false;
    }

    const struct recorder_options *options = &recording->options;
    if (options->pid && !options->duration_ns && !recording->watcher && isatty(STDERR_FILENO))
        fprintf(stderr, "Attached to %d. Ctrl-C ends the recording, and the program runs on.\n",
                options->pid);
    struct recorder_result result = record_to_the_end(recording, recorder);
    struct snapshots *snapshots = &recording->snapshots;
    if (recording->takes_snapshots && !snapshots->count && !*snapshots->failure.message &&
        !recording_explain_no_snapshot(recording, &err))
        profile_add_gap(&recording->profile, "Holders are unknown: %s.", err.message);
    if (result.has_profiled || recording->pending)
        save_pending(recording);
    recording->is_saved = result.has_profiled && recording->writer;
    profile_writer_close(recording->writer);
    *status = target_exit_status(arguments, &recording->profile, &result);
    if (recording->has_write_failed) {
        error_set(&err, "%.900s. The program ran on, and the file holds only what came before",
                  recording->write_error.message);
        int own_status = command_fail(arguments, &err);
        *status = *status ? *status : own_status;
    }
    return result.has_profiled;
}
