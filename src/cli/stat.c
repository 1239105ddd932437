#include "base/containers.h"
#include "cli/report_options.h"
#include "cli/watching.h"
#include "monitor/period.h"
#include "output/json/period.h"
#include "output/text/period.h"

#include <unistd.h>

enum { LINES_PER_HEADING = 20 };

static const struct flag stat_flags[] = {
    {"interval", 'i', "SECONDS", "print a line this often, as vmstat does"},
    {"output", 'o', "FILE", "also save a profile, which has no lines"},
    {"json", 0, NULL, "print JSON instead of text; with --interval, an object on each line"},
    {0},
};

struct ticker {
    struct watching *watching;
    FILE *out;
    bool is_json;
    struct period period;
    uint64_t lines;
    size_t listed_gaps;
};

/* Buckets have the others, and the summary holds pauses for every process that has ever run. */
static void keep_longest_pause(struct interval *interval)
{
    struct pause longest = {0};
    arreach (pause, interval->pauses)
        if (!pause->is_follower && pause->wall_ns > longest.wall_ns)
            longest = *pause;
    arrfree(interval->pauses);
    if (longest.wall_ns)
        arrput(interval->pauses, longest);
}

static void take(void *self, struct interval *interval)
{
    struct ticker *ticker = self;
    keep_longest_pause(interval);
    period_add(&ticker->period, &ticker->watching->monitor, interval);
    if (!ticker->is_json)
        profile_add_totals(&ticker->watching->recording.profile, interval);
}

static bool print_line(void *self)
{
    struct ticker *ticker = self;
    const struct profile *profile = &ticker->watching->recording.profile;
    struct period_summary ended = period_end(&ticker->period, &ticker->watching->monitor);
    if (ticker->is_json) {
        period_write_json(ticker->out, &ended, profile, ticker->listed_gaps);
        ticker->listed_gaps = arrlenu(profile->gaps);
    } else {
        if (!ticker->lines ||
            (ticker->lines % LINES_PER_HEADING == 0 && isatty(fileno(ticker->out))))
            period_write_heading(ticker->out);
        period_write_text(ticker->out, &ended);
    }
    ticker->lines++;
    summary_free(&ended.summary);
    return fflush(ticker->out) == 0;
}

/* As recording_run, with a line for each period. */
static bool run_with_lines(struct watching *watching, const struct arguments *arguments,
                           uint64_t period_ns, int *status)
{
    struct ticker ticker = {.watching = watching,
                            .out = flag_text(arguments, "pid") ? stdout : stderr,
                            .is_json = flag_text(arguments, "json")};
    watching->view = (struct live_view){.self = &ticker,
                                        .period_ns = period_ns,
                                        .shows_gaps = ticker.is_json,
                                        .descriptor = -1,
                                        .take = take,
                                        .tick = print_line};
    bool has_profiled = watching_run(watching, arguments, status);
    watching->view.self = NULL;
    if (has_profiled && !ferror(ticker.out))
        print_line(&ticker);
    interval_free(&ticker.period.sum);
    if (has_profiled && !ticker.is_json)
        fputc('\n', stderr);
    return has_profiled;
}

static int stat_main(const struct arguments *arguments)
{
    struct report_options report;
    struct error err;
    uint64_t period_ns = 0;
    if (!watching_parse_interval(arguments, &period_ns, &err) ||
        !report_options_parse(&report, arguments, &err))
        return command_fail(arguments, &err);
    struct watching watching = {.recording.path = flag_text(arguments, "output")};
    struct recording *recording = &watching.recording;
    bool is_json = flag_text(arguments, "json");
    int status;
    bool has_profiled = period_ns ? run_with_lines(&watching, arguments, period_ns, &status)
                                  : recording_run(recording, arguments, &status);
    if (has_profiled && !(is_json && period_ns) &&
        !report_print(stderr, &recording->profile, &report, &err))
        command_fail(arguments, &err);
    if (has_profiled && !is_json)
        recording_say_saved(recording, (const char *[]){"report", NULL});
    watching_free(&watching);
    report_options_free(&report);
    return status;
}

const struct command stat_command = {
    .name = "stat",
    .summary = "show a program's GC share, phases, pauses and totals; the cheapest mode",
    .usage = "[OPTION...] -- PROGRAM [ARGUMENT...]\n[OPTION...] --pid PID [--duration SECONDS]",
    .description =
        "Runs a program and times its garbage collector, touching no allocation site. The\n"
        "summary goes to standard error. To learn which lines cause it, use gcblame run.\n\n"
        "The lines of --interval go to standard error too; with --pid, where no program\n"
        "shares it, they go to standard output.\n\n"
        "Exits with the program's status; with 125 if gcblame itself failed or nothing\n"
        "could be profiled; with 126 or 127 if the program could not be started.",
    .flags = {target_flags, stat_flags, event_flags},
    .launches = true,
    .main = stat_main,
};
