#include "cli/input.h"

#include "analysis/spread.h"
#include "cli/report_options.h"
#include "profile/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool blame_file(const char *path, struct error *err)
{
    struct error cause = *err;
    return error_set(err, "%s: %s", path, cause.message);
}

bool input_open_any(struct input *input, const char *path, const struct arguments *arguments,
                    struct error *err)
{
    *input = (struct input){.path = path ? path : PROFILE_DEFAULT_PATH};
    struct selection selection;
    if (!selection_parse(&selection, arguments, err))
        return false;
    if (!profile_load(&input->profile, input->path, err)) {
        selection_free(&selection);
        return false;
    }
    spread_profile(&input->profile);
    bool ok = analysis_run(&input->analysis, &input->profile, &selection, err);
    input->analysis.selection = selection;
    if (!ok)
        input_close(input);
    return ok || blame_file(input->path, err);
}

bool input_require_recording(const struct input *input, struct error *err)
{
    return input->analysis.summary.totals.processes ||
           error_set(err,
                     input->profile.intervals
                         ? "%s: this is only a heap snapshot; read it with gcblame report or export"
                         : "%s: no process was profiled; gcblame report says why",
                     input->path);
}

bool input_open(struct input *input, const char *path, const struct arguments *arguments,
                struct error *err)
{
    if (!input_open_any(input, path, arguments, err))
        return false;
    bool ok = input_require_recording(input, err);
    if (!ok)
        input_close(input);
    return ok;
}

void input_close(struct input *input)
{
    selection_free(&input->analysis.selection);
    analysis_free(&input->analysis);
    profile_free(&input->profile);
}

bool input_require(const struct input *input, enum metric metric, struct error *err)
{
    return report_check_measured(&input->analysis, metric, err) || blame_file(input->path, err);
}

bool is_same_file(const char *path, const char *other_path)
{
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool output_flush(FILE *out, const char *name, struct error *err)
{
    if (fflush(out) != 0 || ferror(out))
        return error_set(err, "cannot write %s: %s", name, strerror(errno));
    return true;
}

FILE *output_open(const char *path, const char *const *profiles, struct error *err)
{
    if (strcmp(path, "-") == 0)
        return stdout;
    for (; *profiles; profiles++) {
        if (is_same_file(path, *profiles)) {
            error_set(err, "%s is the profile itself; choose another file to write", *profiles);
            return NULL;
        }
    }
    FILE *out = fopen(path, "wbe");
    if (!out)
        error_set(err, "cannot write %s: %s; choose another file", path, strerror(errno));
    return out;
}

bool output_close(FILE *out, const char *path, struct error *err)
{
    bool ok = output_flush(out, out == stdout ? "standard output" : path, err);
    if (out != stdout)
        fclose(out);
    return ok;
}
