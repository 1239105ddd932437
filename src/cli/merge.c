#include "profile/merge.h"

#include "base/memory.h"
#include "cli/input.h"
#include "profile/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool add_file(struct profile *sum, const char *path, struct error *err)
{
    struct profile later;
    if (!profile_load(&later, path, err))
        return false;
    bool ok = profile_merge(sum, &later, path, err);
    profile_free(&later);
    return ok;
}

/* A full disk must not cost the user a profile that was being added to. */
static bool replace_file(const struct profile *sum, const char *path, struct error *err)
{
    char *real = realpath(path, NULL);
    if (!real)
        return error_set(err, "cannot write %s: %s", path, strerror(errno));
    char *draft = memory_format("%s.%d", real, getpid());
    bool ok = profile_save(sum, draft, err);
    if (ok && rename(draft, real) != 0)
        ok = error_set(err, "cannot write %s: %s", path, strerror(errno));
    if (!ok)
        unlink(draft);
    free(draft);
    free(real);
    return ok;
}

static int merge_main(const struct arguments *arguments)
{
    struct error err;
    const char *path = flag_text(arguments, "output");
    if (!path || !arguments->operand_count) {
        error_set(&err, "name the file to write and the profiles: gcblame merge -o OUT FILE...");
        return command_fail(arguments, &err);
    }
    struct profile sum;
    if (!profile_load(&sum, arguments->operands[0], &err))
        return command_fail(arguments, &err);
    bool ok = true;
    bool is_input = is_same_file(path, arguments->operands[0]);
    for (int i = 1; ok && i < arguments->operand_count; i++) {
        ok = add_file(&sum, arguments->operands[i], &err);
        is_input |= is_same_file(path, arguments->operands[i]);
    }
    ok = ok && (is_input ? replace_file(&sum, path, &err) : profile_save(&sum, path, &err));
    profile_free(&sum);
    return ok ? 0 : command_fail(arguments, &err);
}

static const struct flag merge_flags[] = {
    {"output", 'o', "OUT", "the profile to write; it may be one of those read"},
    {0},
};

const struct command merge_command = {
    .name = "merge",
    .summary = "add several profiles up into one",
    .usage = "-o OUT FILE...",
    .description = "The result reads as if the recordings had been made one after the other, in\n"
                   "the order given. Lines are not matched across builds: merge runs of one build.",
    .flags = {merge_flags},
    .main = merge_main,
};
