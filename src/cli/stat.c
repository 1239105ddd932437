#include "cli/recording.h"
#include "cli/report_options.h"

static const struct flag stat_flags[] = {
    {"output", 'o', "FILE", "also save a profile, which has no lines"},
    {"json", 0, NULL, "print JSON instead of text"},
    {0},
};

static int stat_main(const struct arguments *arguments)
{
    struct report_options report;
    struct error err;
    if (!report_options_parse(&report, arguments, &err))
        return command_fail(arguments, &err);
    struct recording recording = {.path = flag_text(arguments, "output")};
    int status;
    if (recording_run(&recording, arguments, &status)) {
        if (!report_print(stderr, &recording.profile, &report, &err))
            command_fail(arguments, &err);
        if (!flag_text(arguments, "json"))
            recording_say_saved(&recording, (const char *[]){"report", NULL});
    }
    profile_free(&recording.profile);
    report_options_free(&report);
    return status;
}

const struct command stat_command = {
    .name = "stat",
    .summary = "show a program's GC share, phases, pauses and totals, at almost no cost",
    .usage = "[OPTION...] -- PROGRAM [ARGUMENT...]\n[OPTION...] --pid PID [--duration SECONDS]",
    .description =
        "Runs a program and times its garbage collector, touching no allocation site. The\n"
        "summary goes to standard error. To learn which lines cause it, use gcblame run.\n\n"
        "Exits with the program's status; with 125 if gcblame itself failed or nothing\n"
        "could be profiled; with 126 or 127 if the program could not be started.",
    .flags = {target_flags, stat_flags},
    .launches = true,
    .main = stat_main,
};
