#include "base/macros.h"
#include "cli/lending.h"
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
    {"lines", 0, NULL, "also sample lines and stacks, for the profiles under /debug/pprof/"},
    {0},
};

struct server {
    struct watching watching;
    struct exporter *exporter;
    struct lending lending;
    bool has_begun;
};

static void begin(void *self)
{
    struct server *server = self;
    if (!server->has_begun)
        fprintf(stderr, "gcblame: serving %s/metrics\n", exporter_url(server->exporter));
    server->has_begun = true;
    lending_begin(&server->lending);
}

static void take(void *self, struct interval *interval)
{
    exporter_take(((struct server *)self)->exporter, interval);
}

static bool work(void *self, int *wait_ms)
{
    struct server *server = self;
    bool goes_on = lending_work(&server->lending);
    exporter_work(server->exporter, wait_ms);
    return goes_on;
}

/* Returns whether another recording is to follow. */
static bool watch(struct server *server, const struct arguments *arguments, int *status)
{
    bool has_lines = flag_text(arguments, "lines");
    struct watching *watching = &server->watching;
    *watching = (struct watching){.recording.options = {.lines = has_lines,
                                                        .is_sampled = has_lines,
                                                        .cpu_hz = has_lines ? CPU_SAMPLES_HZ : 0,
                                                        .is_lasting = true,
                                                        .max_stacks = MAX_STACKS},
                                  .view = {.self = server,
                                           .period_ns = NS_PER_S,
                                           .descriptor = exporter_descriptor(server->exporter),
                                           .begin = begin,
                                           .take = take,
                                           .work = work}};
    lending_prepare(&server->lending, &watching->recording);
    bool has_profiled = watching_run(watching, arguments, status);
    watching_print_gaps(watching);
    exporter_end_recording(server->exporter);
    watching_free(watching);
    return lending_goes_on(&server->lending, has_profiled);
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
    for (const struct flag *flag = sampling_flags; flag->name && !has_lines; flag++) {
        if (flag_text(arguments, flag->name)) {
            error_set(&err, "serve takes no samples without --lines; add that, or leave out --%s",
                      flag->name);
            return command_fail(arguments, &err);
        }
    }
    struct server server = {.lending = {.watching = &server.watching, .tap = TAP_CLOSED}};
    if (!(server.exporter = exporter_open(address, &server.watching.monitor, has_lines, &err)))
        return command_fail(arguments, &err);
    int status;
    while (watch(&server, arguments, &status))
        continue;
    lending_close(&server.lending);
    exporter_close(server.exporter);
    return status;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "serve a program's GC figures to Prometheus, and its profiles to pprof",
    .usage = "--listen [ADDRESS:]PORT [OPTION...] -- PROGRAM [ARGUMENT...]\n"
             "--listen [ADDRESS:]PORT [OPTION...] --pid PID",
    .description =
        "Answers /metrics for as long as the program runs. With --lines it also answers\n"
        "/debug/pprof/allocs, heap, gc, profile and more, with ?seconds=N as in Go.\n"
        "There is no password: whoever can reach the port can read them. The program's\n"
        "arguments and environment are never served. gcblame record --pid and heap --pid\n"
        "still work, for serve's own user and root.\n\n"
        "Exits with the program's status; with 125 if gcblame itself failed or nothing\n"
        "could be profiled; with 126 or 127 if the program could not be started.",
    .flags = {serve_flags, target_flags, sampling_flags},
    .launches = true,
    .main = serve,
};
