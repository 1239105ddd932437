#include "analysis/spread.h"
#include "cli/recording.h"
#include "cli/report_options.h"

static int run(const struct arguments *arguments)
{
    struct report_options report;
    struct error err;
    if (!report_options_parse(&report, arguments, &err))
        return command_fail(arguments, &err);
    struct recording recording = {.options.lines = true,
                                  .path = recording_path(arguments),
                                  .keeps_intervals = true,
                                  .takes_snapshots = flag_text(arguments, "heap")};
    int status;
    if (recording_run(&recording, arguments, &status)) {
        spread_profile(&recording.profile);
        if (!report_print(stderr, &recording.profile, &report, &err)) {
            int own_status = command_fail(arguments, &err);
            status = status ? status : own_status;
        }
        if (!flag_text(arguments, "json")) {
            fputc('\n', stderr);
            recording_say_saved(&recording,
                                (const char *[]){"html -o report.html", "report --by line", NULL});
        }
    }
    profile_free(&recording.profile);
    report_options_free(&report);
    return status;
}

const struct command run_command = {
    .name = "run",
    .summary = "record a program, then show what its GC costs and who causes that",
    .usage = "[OPTION...] -- PROGRAM [ARGUMENT...]\n[OPTION...] --pid PID [--duration SECONDS]",
    .description =
        "Does gcblame record, then gcblame report. The report goes to standard error, so\n"
        "that the program's own output stays apart.\n\n"
        "Exits with the program's status; with 125 if gcblame itself failed or nothing\n"
        "could be profiled; with 126 or 127 if the program could not be started.",
    .flags = {target_flags, recording_flags, sampling_flags, cpu_flags, event_flags, snapshot_flags,
              report_flags, selection_flags},
    .launches = true,
    .main = run,
};
