#include "base/clock.h"
#include "base/containers.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/tune_result.h"
#include "output/figure.h"
#include "tune/runner.h"
#include "tune/search.h"
#include "tune/turns.h"

#include <signal.h>
#include <unistd.h>

struct tuning_session {
    struct runner runner;
    struct tuning tuning;
    double budget_ns;
    bool has_failed;
    struct error err;
};

static volatile sig_atomic_t signal_heard;

static void hear_signal(int number)
{
    signal_heard = number;
}

/* The recorder hears these during a run. This is for the moments between. */
static void listen_for_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], hear_signal) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

static void show_progress(const struct tuning_session *session, const struct search_step *step)
{
    const struct tuning *tuning = &session->tuning;
    bool is_terminal = isatty(STDERR_FILENO);
    char *setting =
        step->asked ? setting_to_variable(step->asked, NULL) : memory_format("in turns");
    fprintf(stderr, "%srun %zu, %.0f of %.0f s: ", is_terminal ? "\r\033[K" : "", tuning->runs + 1,
            tuning->elapsed_ns / NS_PER_S, session->budget_ns / NS_PER_S);
    if (step->round)
        fprintf(stderr, "round %zu of confirming, ", step->round);
    fprintf(stderr, "%s%s", *setting ? setting : "your setting", is_terminal ? "" : "\n");
    free(setting);
}

static bool run_command(void *context, const struct search_step *step, struct run *run)
{
    struct tuning_session *session = context;
    if (signal_heard)
        return false;
    show_progress(session, step);
    bool ok = runner_run(&session->runner, step->asked, run, &session->err);
    if (session->runner.signal_heard)
        signal_heard = session->runner.signal_heard;
    session->has_failed = !ok && !signal_heard;
    return ok && !signal_heard;
}

static bool run_in_turns(void *context, size_t round, const struct setting *asked, size_t count,
                         struct run *runs)
{
    struct tuning_session *session = context;
    show_progress(session, &(struct search_step){NULL, round});
    bool ok = turns_run(&session->runner, asked, count, runs, &signal_heard, &session->err);
    session->has_failed = !ok && !signal_heard;
    return ok && !signal_heard;
}

static bool read_flags(const struct arguments *arguments, struct search_options *options,
                       struct error *err)
{
    uint64_t budget_ns = 60 * NS_PER_S;
    uint64_t max_runs = 0;
    uint64_t max_bytes = 0;
    int goal = GOAL_CPU;
    if (!flag_duration_ns(arguments, "budget", &budget_ns, err) ||
        !flag_count(arguments, "max-runs", 1, 1000000, &max_runs, err) ||
        !flag_bytes(arguments, "max-rss", &max_bytes, err) ||
        !flag_choice(arguments, "goal", &goal, err))
        return false;
    if (arguments->operand_count == 0)
        return error_set(err, "name the command to tune: gcblame tune -- COMMAND...");
    if (flag_text(arguments, "turns")) {
        if (goal == GOAL_PAUSE)
            return error_set(err, "--turns stops the command, so it cannot time pauses; leave out "
                                  "one of --turns and --goal pause");
        options->run_round = run_in_turns;
        setenv(TURNS_SLOT_VARIABLE, "0", true);
    }
    options->goal = goal;
    options->budget_ns = (double)budget_ns;
    options->max_runs = max_runs;
    options->max_bytes = (double)max_bytes;
    return true;
}

static void announce(const char *command, double budget_ns)
{
    char *printable = text_printable(command);
    fprintf(stderr,
            "Running this many times, for up to %s, with its output discarded: %s\n"
            "It must end by itself and be safe to repeat. Ctrl-C gives the result so far.\n",
            figure_duration(budget_ns).text, printable);
    free(printable);
}

static void explain_unrepeatable(const struct tuning *tuning, struct error *err)
{
    const struct trial *own = &tuning->trials[0];
    const char *remedy =
        tuning->ending == ENDING_NOT_SIDE_BY_SIDE
            ? "leave out --turns, or give each run its own files by $" TURNS_SLOT_VARIABLE
            : "give --prepare a command that undoes a run";
    if (own->verdict == VERDICT_OTHER_STATUS)
        error_set(err,
                  "the command is not repeatable: with no setting changed, it exited with "
                  "status %d and later with %d; %s",
                  own->screening.exit_status, own->exit_status, remedy);
    else
        error_set(err,
                  "the command is not repeatable: with no setting changed, a later run "
                  "allocated a very different amount; %s",
                  remedy);
}

static int conclude(const struct arguments *arguments, struct tuning_session *session,
                    const char *command)
{
    const struct tuning *tuning = &session->tuning;
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    if (tuning->ending >= ENDING_UNREPEATABLE) {
        explain_unrepeatable(tuning, &session->err);
        return command_fail(arguments, &session->err);
    }
    if (session->has_failed) {
        command_fail(arguments, &session->err);
        return session->runner.failure_status;
    }

    struct tune_result result = {tuning, command, session->runner.own_variable};
    if (flag_text(arguments, "json"))
        tune_result_print_json(stdout, &result);
    else
        tune_result_print_text(stdout, &result);
    if (fflush(stdout) != 0) {
        error_set(&session->err, "cannot write the result: %m");
        return command_fail(arguments, &session->err);
    }
    return signal_heard ? 128 + signal_heard : 0;
}

static int tune_main(const struct arguments *arguments)
{
    const char *own_variable = getenv("OCAMLRUNPARAM");
    struct tuning_session session = {
        .runner = {.command = arguments->operands,
                   .prepare = flag_text(arguments, "prepare"),
                   .input = flag_text(arguments, "input"),
                   .own_variable = own_variable ? own_variable : getenv("CAMLRUNPARAM")}};
    struct search_options options = {
        .seed = (unsigned)clock_now_ns(), .run = run_command, .context = &session};
    if (!read_flags(arguments, &options, &session.err))
        return command_fail(arguments, &session.err);
    session.budget_ns = options.budget_ns;
    options.has_own_variable = session.runner.own_variable != NULL;

    char *command = text_command_line(arguments->operands);
    listen_for_signals();
    announce(command, options.budget_ns);
    search_run(&options, &session.tuning);
    int status = conclude(arguments, &session, command);
    free(command);
    free(session.runner.program);
    tuning_free(&session.tuning);
    return status;
}

static const struct flag tune_flags[] = {
    {"budget", 0, "TIME", "start no run that would end after this long (default 1m)"},
    {"max-runs", 0, "N", "run the command at most N times"},
    {"max-rss", 0, "SIZE", "the peak memory allowed, such as 500MB (default twice today's)"},
    {"goal", 0, "cpu|pause", "cut CPU time (the default), or the p99 pause"},
    {"prepare", 0, "COMMAND", "a shell command to run before each run, outside the measurement"},
    {"input", 0, "FILE", "the standard input of each run (default none)"},
    {"turns", 0, NULL, "confirm in runs that take turns; COMMAND must bear running side by side"},
    {"json", 0, NULL, "print the result as JSON"},
    {0},
};

const struct command tune_command = {
    .name = "tune",
    .summary = "find GC settings that make a command faster, and confirm the gain",
    .usage = "[OPTIONS] -- COMMAND...",
    .description =
        "Runs COMMAND many times, with its output discarded and with various values of\n"
        "OCAMLRUNPARAM. The best settings are then confirmed against your own, in fresh\n"
        "runs in random order. It ends with a line to paste, or with \"no clear gain\".\n"
        "\n"
        "COMMAND must end by itself and be safe to repeat. With --turns, up to four runs\n"
        "are under way at once, told apart by $GCBLAME_SLOT; that confirms small gains.",
    .flags = {tune_flags},
    .launches = true,
    .main = tune_main,
};
