#include "output/html/report.h"

#include "base/containers.h"
#include "cli/input.h"
#include "cli/report_options.h"
#include "profile/file.h"

#include <string.h>

static bool parse(struct source_roots *roots, const struct arguments *arguments, struct error *err)
{
    if (!flag_text(arguments, "output"))
        return error_set(err, "name the page to write, as in: gcblame html -o gcblame.html");
    if (arguments->operand_count > 1)
        return error_set(err, "html reads one profile; to compare two, use gcblame diff --html");
    arreach (given, arguments->flags)
        if (strcmp(given->flag->name, "source-root") == 0 &&
            !source_roots_add(roots, given->value, err))
            return false;
    return true;
}

static bool require_content(const struct input *input, struct error *err)
{
    const struct interval **snapshots =
        selection_snapshots(&input->analysis.selection, &input->profile);
    bool has_snapshot = snapshots != NULL;
    arrfree(snapshots);
    return has_snapshot || input_require_recording(input, err);
}

static bool write_page(const char *path, const struct input *input,
                       const struct source_roots *roots, struct error *err)
{
    FILE *out = output_open(path, (const char *[]){input->path, NULL}, err);
    if (!out)
        return false;
    size_t sources = html_write_report(out, input->path, &input->analysis, roots);
    if (roots->paths && !sources)
        fputs("The page has no source: no file of the profile is under --source-root.\n", stderr);
    return output_close(out, path, err);
}

static int html_main(const struct arguments *arguments)
{
    struct error err;
    struct source_roots roots = {0};
    struct input input;
    bool ok = parse(&roots, arguments, &err) &&
              input_open_any(&input, arguments->operands[0], arguments, &err);
    if (ok) {
        ok = require_content(&input, &err) &&
             write_page(flag_text(arguments, "output"), &input, &roots, &err);
        input_close(&input);
    }
    source_roots_free(&roots);
    return ok ? 0 : command_fail(arguments, &err);
}

static const struct flag html_flags[] = {
    {"output", 'o', "PAGE", "the file to write, or - for standard output"},
    {"source-root", 0, "FOLDER",
     "copy the program's source files from here into the page; may be repeated"},
    {0},
};

const struct command html_command = {
    .name = "html",
    .summary = "write one page with the answer, a timeline, a flame graph and the source",
    .usage = "-o PAGE [OPTION...] [FILE]",
    .description =
        "Reads FILE, or " PROFILE_DEFAULT_PATH ". The page works offline, and can be attached to\n"
        "a bug report. It holds source code only if you give --source-root.",
    .flags = {html_flags, selection_flags},
    .main = html_main,
};
