#include "base/macros.h"
#include "cli/watching.h"
#include "serve/exporter.h"

#include <stdio.h>

/* As Go's profiler: low enough to leave on all day. */
enum { CPU_SAMPLES_HZ = 100 };

/* Keeps gcblame under 64 MB beside a program that never runs out of new stacks. */
enum { MAX_STACKS = 500000 };

static const struct flag serve_flags[] = {
    {"listen", 'l', "[ADDRESS:]PORT",
     "where to listen; a port alone is on loopback, and port 0 picks a free one"},
    {"lines", 0, NULL, "also count lines and sample stacks, for the profiles under /debug/pprof/"},
    {0},
};

static void announce(void *exporter)
{
    fprintf(stderr, "gcblame: serving %s/metrics\n", exporter_url(exporter));
}

static void take(void *exporter, struct interval *interval)
{
    exporter_take(exporter, interval);
}

static bool work(void *exporter, int *wait_ms)
{
    exporter_work(exporter, wait_ms);
    return true;
}

static int serve(const struct arguments *arguments)
{
    struct error err;
    const char *address = flag_text(arguments, "listen");
    if (!address) {
        error_set(&err, "serve needs a port, as in: gcblame serve --listen 9464 -- ./program");
        return command_fail(arguments, &err);
    }
    bool has_lines = flag_text(arguments, "lines");
    if (!has_lines && (flag_text(arguments, "sample-words") || flag_text(arguments, "seed"))) {
        error_set(&err, "serve takes no samples without --lines; add that");
        return command_fail(arguments, &err);
    }
    struct watching watching = {.recording.options = {.lines = has_lines,
                                                      .cpu_hz = has_lines ? CPU_SAMPLES_HZ : 0,
                                                      .is_lasting = true,
                                                      .max_stacks = MAX_STACKS}};
    struct exporter *exporter = exporter_open(address, &watching.monitor, has_lines, &err);
    if (!exporter)
        return command_fail(arguments, &err);
    watching.view = (struct live_view){.self = exporter,
                                       .period_ns = NS_PER_S,
                                       .descriptor = exporter_descriptor(exporter),
                                       .begin = announce,
                                       .take = take,
                                       .work = work};
    int status;
    watching_run(&watching, arguments, &status);
    exporter_close(exporter);
    watching_print_gaps(&watching);
    watching_free(&watching);
    return status;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "serve a program's GC figures to Prometheus, and its profiles to pprof",
    .usage = "--listen [ADDRESS:]PORT [OPTION...] -- PROGRAM [ARGUMENT...]\n"
             "--listen [ADDRESS:]PORT [OPTION...] --pid PID",
    .description =
        "Answers /metrics for as long as the program runs. With --lines it also answers\n"
        "/debug/pprof/allocs, heap, gc and profile, which take ?seconds=N as Go's do.\n"
        "There is no password: whoever can reach the port can read them. The program's\n"
        "arguments and environment are never served.\n\n"
        "Exits with the program's status; with 125 if gcblame itself failed or nothing\n"
        "could be profiled; with 126 or 127 if the program could not be started.",
    .flags = {serve_flags, target_flags, sampling_flags},
    .launches = true,
    .main = serve,
};
