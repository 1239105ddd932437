#include "tune/runner.h"

#include "analysis/summary.h"
#include "base/clock.h"
#include "base/containers.h"
#include "record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool prepare(struct runner *runner, struct error *err)
{
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    char *words[] = {"sh", "-c", (char *)runner->prepare, NULL};
    pid_t pid;
    int cause = posix_spawn(&pid, "/bin/sh", &streams, NULL, words, environ);
    posix_spawn_file_actions_destroy(&streams);
    if (cause)
        return error_set(err, "cannot start /bin/sh for --prepare: %s", strerror(cause));

    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (status != 0)
        return error_set(err, "the --prepare command exited with status %d; it must succeed: %s",
                         WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                         runner->prepare);
    return true;
}

static int open_input(const char *path, struct error *err)
{
    struct stat about;
    if (path && stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
        error_set(err, "--input %s is not a regular file, which every run must read afresh", path);
        return -1;
    }
    int input = open(path ? path : "/dev/null", O_RDONLY | O_CLOEXEC);
    if (input < 0)
        error_set(err, "cannot read --input %s: %s", path, strerror(errno));
    return input;
}

static void keep_totals(void *profile, struct interval *interval)
{
    profile_add_totals(profile, interval);
}

static bool record(struct runner *runner, const struct setting *asked, struct profile *profile,
                   struct recorder_result *result, struct error *err)
{
    int input = open_input(runner->input, err);
    if (input < 0)
        return false;
    int discard = open("/dev/null", O_WRONLY | O_CLOEXEC);
    char *value = setting_to_variable(asked, runner->own_variable);
    char *variable = memory_format("OCAMLRUNPARAM=%s", value);
    struct recorder_options options = {
        .command = runner->command,
        /* Some programs behave differently if the variable is merely set. */
        .environment = setting_is_empty(asked) ? NULL : (char *[]){variable, NULL},
        .streams = (int[]){input, discard, discard},
        .interval_ns = NS_PER_S,
        .on_interval = keep_totals,
        .context = profile,
    };
    struct recorder *recorder = recorder_start(&options, profile, &runner->failure_status, err);
    if (recorder) {
        while (recorder_step(recorder, -1) && !recorder_awaits_background(recorder))
            continue;
        *result = recorder_finish(recorder);
        runner->signal_heard = result->signal_heard;
    }
    free(variable);
    free(value);
    close(discard);
    close(input);
    return recorder != NULL;
}

static enum cost cost_of(enum gc_reason reason, enum gc_phase phase)
{
    bool is_major = phase == PHASE_MARK || phase == PHASE_SWEEP;
    if (reason == REASON_EXPLICIT)
        return COST_EXPLICIT;
    if (phase == PHASE_COMPACT)
        return COST_COMPACTION;
    if (reason == REASON_OFF_HEAP)
        return is_major ? COST_OFF_HEAP_MAJOR : COST_OFF_HEAP_MINOR;
    return is_major ? COST_MAJOR : COST_MINOR;
}

/* Those of the process of `program` that took the most CPU time. */
static struct setting parameters_of(const struct profile *profile, const char *program)
{
    struct setting setting = setting_empty();
    uint64_t most_ns = 0;
    arreach (interval, profile->intervals) {
        const struct process *process = &profile->processes[interval->usage.process];
        if (program && strcmp(profile->strings[process->program], program) == 0 &&
            interval->usage.cpu_ns >= most_ns) {
            most_ns = interval->usage.cpu_ns;
            setting = setting_from_parameters(&process->parameters);
        }
    }
    return setting;
}

static struct run summarise(struct runner *runner, const struct profile *profile,
                            const struct recorder_result *result)
{
    struct summary summary;
    summary_compute(&summary, profile, &(struct selection){0});
    if (!runner->program && arrlen(summary.programs) > 0)
        runner->program = memory_format("%s", profile->strings[summary.programs[0].program]);

    const struct totals *totals = &summary.totals;
    struct run run = {
        .in_force = parameters_of(profile, runner->program),
        .exit_status = result->exit_status,
        .cpu_ns = fmax((double)result->tree_cpu_ns - (double)totals->agent_cpu_ns,
                       (double)MAX(totals->cpu_ns, 1)),
        .gc_ns = (double)totals->gc_cpu_ns,
        .peak_bytes = (double)result->peak_resident_bytes,
        .pause_p99_ns = summary.pause_p99_ns,
        .pause_max_ns = summary.pause_max_ns,
        .minor_words = (double)totals->minor_words,
        .direct_words = (double)totals->direct_words,
        .domains = (double)MAX(arrlen(summary.domains), 1),
    };
    for (int reason = 0; reason < REASON_COUNT; reason++)
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            run.cost_ns[cost_of(reason, phase)] +=
                (double)summary.by_reason[reason].phase_cpu_ns[phase];
    summary_free(&summary);
    return run;
}

static bool check_first_run(const struct profile *profile, const struct run *run, struct error *err)
{
    const char *reason = "no OCaml program ran";
    arreach (process, profile->processes) {
        if (process->is_launched && process->end == END_SIGNALED)
            return error_set(err,
                             "the command died of signal %lu, with no setting changed; "
                             "run it by itself to see why",
                             process->end_code);
        if (process->reason && (process->is_launched || process->ocaml_version))
            reason = profile->strings[process->reason];
    }
    if (run->in_force.values[KNOB_MINOR_HEAP] == PARAMETER_ABSENT)
        return error_set(err, "there is nothing to tune: %s", reason);
    return true;
}

bool runner_run(struct runner *runner, const struct setting *asked, struct run *run,
                struct error *err)
{
    uint64_t start_ns = clock_now_ns();
    bool is_first = !runner->program;
    struct recorder_result result;
    struct profile profile;
    profile_init(&profile);
    runner->failure_status = 125;

    bool ok = (!runner->prepare || prepare(runner, err)) &&
              record(runner, asked, &profile, &result, err) && !runner->signal_heard;
    if (ok) {
        *run = summarise(runner, &profile, &result);
        run->elapsed_ns = (double)(clock_now_ns() - start_ns);
        ok = !is_first || check_first_run(&profile, run, err);
    }
    profile_free(&profile);
    return ok;
}
