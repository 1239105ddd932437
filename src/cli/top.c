#include "top/top.h"
#include "base/macros.h"
#include "cli/report_options.h"
#include "cli/watching.h"

#include <stdio.h>
#include <unistd.h>

static const struct flag top_flags[] = {
    {"pid", 'p', "PID", "the running program to watch"},
    {"interval", 'i', "SECONDS", "redraw this often (default: 1)"},
    {"duration", 'd', "SECONDS", "leave after this long (default: at q)"},
    {"library", 0, "PATTERN", "charge this module's cost to its callers, as in gcblame report"},
    {"own", 0, "PATTERN", "count this dependency as your own code, as in gcblame report"},
    {"no-lines", 0, NULL, "show the totals alone, and touch no allocation site"},
    {0},
};

static void show(void *top)
{
    top_show(top);
}

static void take(void *top, struct interval *interval)
{
    top_take(top, interval);
}

static bool tick(void *top)
{
    top_tick(top);
    return true;
}

static bool read_keys(void *top, int *wait_ms __attribute__((unused)))
{
    return top_read_keys(top);
}

static void hide(void *top)
{
    top_hide(top);
}

static int watch(const struct arguments *arguments, uint64_t period_ns,
                 const struct selection *folding)
{
    struct error err;
    struct watching watching = {
        .recording.options = {.lines = !flag_text(arguments, "no-lines"), .is_sampled = true}};
    struct top *top = top_open(&watching.monitor, period_ns, folding, &err);
    if (!top)
        return command_fail(arguments, &err);
    watching.view = (struct live_view){.self = top,
                                       .period_ns = period_ns,
                                       .shows_gaps = true,
                                       .descriptor = STDIN_FILENO,
                                       .begin = show,
                                       .take = take,
                                       .tick = tick,
                                       .work = read_keys,
                                       .end = hide};
    int status;
    if (watching_run(&watching, arguments, &status) && !watching.monitor.processes)
        fputs("gcblame: the program has ended\n", stderr);
    top_close(top);
    watching_print_gaps(&watching);
    watching_free(&watching);
    return status;
}

static int top_main(const struct arguments *arguments)
{
    struct error err;
    if (!flag_text(arguments, "pid")) {
        error_set(&err, "top watches a running program; name it, as in: gcblame top --pid PID");
        return command_fail(arguments, &err);
    }
    uint64_t period_ns = NS_PER_S;
    struct selection selection;
    if (!watching_parse_interval(arguments, &period_ns, &err) ||
        !selection_parse(&selection, arguments, &err))
        return command_fail(arguments, &err);
    int status = watch(arguments, period_ns, &selection);
    selection_free(&selection);
    return status;
}

const struct command top_command = {
    .name = "top",
    .summary = "watch a running program's GC, and who causes it, in the terminal",
    .usage = "[OPTION...] --pid PID",
    .description =
        "Attaches to a running program and shows its GC share over time. Phases, rates,\n"
        "pauses and the lines to blame are those of the last 10 seconds.\n\n"
        "Keys: q quits, and leaves the program running. Space pauses the screen. b ranks\n"
        "your own lines, innermost lines or functions. g, w, p and l sort by GC time,\n"
        "words, promoted words and live words.\n\n"
        "Exits with 0, or with 125 if the program could not be watched.",
    .flags = {top_flags, sampling_flags},
    .launches = true,
    .main = top_main,
};
