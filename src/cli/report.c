#include "analysis/spread.h"
#include "cli/report_options.h"
#include "profile/file.h"

static int report_main(const struct arguments *arguments)
{
    struct error err;
    if (arguments->operand_count > 1) {
        error_set(&err, "report reads one profile; to add several up, use gcblame merge");
        return command_fail(arguments, &err);
    }
    struct report_options options;
    if (!report_options_parse(&options, arguments, &err))
        return command_fail(arguments, &err);

    const char *path = arguments->operand_count ? arguments->operands[0] : PROFILE_DEFAULT_PATH;
    struct profile profile;
    bool ok = profile_load(&profile, path, &err);
    if (ok) {
        spread_profile(&profile);
        ok = report_print(stdout, &profile, &options, &err);
        profile_free(&profile);
    }
    report_options_free(&options);
    return ok ? 0 : command_fail(arguments, &err);
}

const struct command report_command = {
    .name = "report",
    .summary = "say what the GC cost in a profile, and which lines caused it",
    .usage = "[OPTION...] [FILE]",
    .description =
        "Reads FILE, or " PROFILE_DEFAULT_PATH ". The views of --by:\n\n"
        "  caller    GC time by your own lines, with the library code that they call\n"
        "  line      exact words by the line that allocates them, library or not\n"
        "  function  each function, on its own and with its callees\n"
        "  module    each module, likewise\n"
        "  stack     the call tree\n"
        "  trigger   why the GC ran, and how often under each function\n"
        "  pause     the longest pauses, with their time and stack\n"
        "  live      what is being marked, and the lines whose live data keeps growing\n"
        "  boxed     boxed floats, int32, int64 and nativeint\n"
        "  cpu       CPU time by function; needs record --cpu\n"
        "  cost      a function's CPU time plus the GC time it causes; needs record --cpu\n"
        "  holder    who keeps memory alive; needs gcblame heap, or record --heap",
    .flags = {report_flags, selection_flags},
    .main = report_main,
};
