#include "base/containers.h"
#include "cli/recording.h"

#include <stdio.h>

static int record(const struct arguments *arguments)
{
    struct recording recording = {.options.lines = true,
                                  .path = recording_path(arguments),
                                  .shows_nothing = true,
                                  .takes_snapshots = flag_text(arguments, "heap")};
    int status;
    if (recording_run(&recording, arguments, &status)) {
        arreach (gap, recording.profile.gaps)
            fprintf(stderr, "gcblame: %s\n", recording.profile.strings[gap->text]);
        recording_say_saved(&recording, (const char *[]){"report", NULL});
    }
    profile_free(&recording.profile);
    return status;
}

const struct command record_command = {
    .name = "record",
    .summary = "save a profile: GC time, words for every line, and who causes it",
    .usage = "[OPTION...] -- PROGRAM [ARGUMENT...]\n[OPTION...] --pid PID [--duration SECONDS]",
    .description = "Runs a program and saves a profile of it and of every OCaml process that it\n"
                   "starts: GC time, the exact words of each source line, and sampled stacks with\n"
                   "what became of their blocks. Read it with gcblame report.\n\n"
                   "Exits with the program's status; with 125 if gcblame itself failed or nothing\n"
                   "could be profiled; with 126 or 127 if the program could not be started.",
    .flags = {target_flags, recording_flags, sampling_flags, cpu_flags, event_flags,
              snapshot_flags},
    .launches = true,
    .main = record,
};
