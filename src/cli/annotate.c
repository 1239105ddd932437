#include "output/text/annotate.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/report_options.h"
#include "output/text/table.h"
#include "profile/file.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

/* The file that the user means, and what the profile calls it. */
struct search {
    const struct profile *profile;
    const char *source; /* as typed */
    struct source_roots roots;
    const char **candidates; /* the profile's files that have the same last part */
    bool is_standard;        /* they are all the standard library's */
    char *path;
    const char **names;
};

static bool ends_with_path(const char *path, const char *end)
{
    size_t length = strlen(path);
    size_t end_length = strlen(end);
    return length >= end_length && strcmp(path + length - end_length, end) == 0 &&
           (length == end_length || path[length - end_length - 1] == '/');
}

static void find_candidates(struct search *search, bool is_standard)
{
    const struct profile *profile = search->profile;
    char *wanted = text_printable(name_of_file(search->source));
    bool *is_seen = memory_zeroed(arrlenu(profile->strings), sizeof *is_seen);
    arreach (frame, profile->frames) {
        const char *file = profile->strings[frame->file];
        if (!frame->file || is_seen[frame->file] || !ends_with_path(file, wanted) ||
            name_is_within(profile->strings[frame->function], "Stdlib") != is_standard)
            continue;
        is_seen[frame->file] = true;
        arrput(search->candidates, file);
    }
    search->is_standard = is_standard;
    free(is_seen);
    free(wanted);
}

/* A folder that is only a guess may well be missing. */
static void guess_root(struct search *search, const char *folder)
{
    source_roots_add(&search->roots, folder, &(struct error){0});
}

/* Dune names files from the top of its workspace, and other builds mostly from close by. */
static void guess_roots_around_source(struct search *search)
{
    struct source_roots parents = {0};
    char *copy = memory_format("%s", search->source);
    bool ok = source_roots_add(&parents, dirname(copy), &(struct error){0});
    free(copy);
    while (ok && strcmp(arrlast(parents.paths), "/") != 0) {
        char *parent = memory_format("%s", arrlast(parents.paths));
        arrput(parents.paths, dirname(parent));
    }
    for (size_t i = arrlenu(parents.paths); i-- > 0;) {
        char *marker = memory_format("%s/dune-project", parents.paths[i]);
        if (access(marker, F_OK) == 0)
            guess_root(search, parents.paths[i]);
        free(marker);
    }
    arreach (parent, parents.paths)
        guess_root(search, *parent);
    source_roots_free(&parents);
}

static bool match_file(struct search *search, struct error *err)
{
    guess_roots_around_source(search);
    search->path = memory_format("%s", search->source);
    /* Its copy under _build stands for it. */
    char *real = realpath(search->source, NULL);
    char *original = real ? source_roots_find(&search->roots, real) : NULL;
    arreach (name, search->candidates) {
        char *found = source_roots_find(&search->roots, *name);
        if (found &&
            (is_same_file(found, search->source) || (original && is_same_file(found, original))))
            arrput(search->names, *name);
        free(found);
    }
    free(original);
    free(real);
    return search->names ||
           error_set(err,
                     "the profile has %s, which is not %s; if it is, name the folder that it was "
                     "built in with --source-root",
                     search->candidates[0], search->source);
}

static void guess_roots_of_programs(struct search *search)
{
    guess_root(search, ".");
    arreach (process, search->profile->processes) {
        const char *program = search->profile->strings[process->program];
        const char *build = strstr(program, "/_build/");
        if (!build || process->status != PROCESS_LINES)
            continue;
        char *workspace = memory_format("%.*s", (int)(build - program), program);
        guess_root(search, workspace);
        free(workspace);
    }
}

static bool match_name(struct search *search, struct error *err)
{
    char *wanted = text_printable(search->source);
    arreach (name, search->candidates)
        if (ends_with_path(*name, wanted))
            arrput(search->names, *name);
    free(wanted);
    if (!search->names)
        return error_set(err, "there is no file %s; the profile has %s", search->source,
                         search->candidates[0]);
    if (arrlen(search->names) > 1)
        return error_set(err, "%s could be %s or %s; give more of its path", search->source,
                         search->names[0], search->names[1]);
    if (!search->roots.paths)
        guess_roots_of_programs(search);
    search->path = source_roots_find(&search->roots, search->names[0]);
    return search->path ||
           error_set(err,
                     "cannot find %s; give its path, or the folder that it was built in with "
                     "--source-root",
                     search->names[0]);
}

static bool find_source(struct search *search, const struct arguments *arguments, struct error *err)
{
    arreach (given, arguments->flags)
        if (strcmp(given->flag->name, "source-root") == 0 &&
            !source_roots_add(&search->roots, given->value, err))
            return false;
    find_candidates(search, false);
    if (!search->candidates)
        find_candidates(search, true);
    if (!search->candidates)
        return error_set(err,
                         "the profile has no line of %s: it allocated nothing, or was built "
                         "without -g; gcblame report --by line lists the files",
                         search->source);
    return access(search->source, F_OK) == 0 ? match_file(search, err) : match_name(search, err);
}

static bool print_file(const struct search *search, const struct analysis *analysis,
                       size_t context_lines, struct error *err)
{
    struct source_file source;
    if (!source_file_read(&source, search->path, err))
        return false;
    struct annotation annotation = {
        .title = search->names[0],
        .source = &source,
        .file = {search->names, arrlenu(source.lines), search->is_standard},
        .context_lines = context_lines,
    };
    annotate_write(stdout, terminal_columns(stdout), analysis, &annotation);
    source_file_free(&source);
    return output_flush(stdout, "the source", err);
}

static int annotate_main(const struct arguments *arguments)
{
    struct error err;
    if (arguments->operand_count < 1 || arguments->operand_count > 2) {
        error_set(&err, "name one source file, then the profile: gcblame annotate SOURCE [FILE]");
        return command_fail(arguments, &err);
    }
    uint64_t context_lines = SIZE_MAX;
    struct input input;
    if (!flag_count(arguments, "context", 0, UINT32_MAX, &context_lines, &err) ||
        !input_open(&input, arguments->operands[1], arguments, &err))
        return command_fail(arguments, &err);
    struct search search = {.profile = &input.profile, .source = arguments->operands[0]};
    bool ok = input_require(&input, METRIC_WORDS, &err) && find_source(&search, arguments, &err) &&
              print_file(&search, &input.analysis, context_lines, &err);
    source_roots_free(&search.roots);
    arrfree(search.candidates);
    arrfree(search.names);
    free(search.path);
    input_close(&input);
    return ok ? 0 : command_fail(arguments, &err);
}

static const struct flag annotate_flags[] = {
    {"source-root", 0, "FOLDER", "where the program was built; may be repeated"},
    {"context", 'C', "N", "show only the lines within N of one that has figures"},
    {0},
};

const struct command annotate_command = {
    .name = "annotate",
    .summary = "show a source file with words, promotion and GC time in the margin",
    .usage = "[OPTION...] SOURCE [FILE]",
    .description =
        "Reads FILE, or " PROFILE_DEFAULT_PATH ". SOURCE is the path of a file, or the end of its\n"
        "name in the profile, which is looked up under --source-root. Without that option\n"
        "it is looked up here, and in the dune workspace that the program ran from.",
    .flags = {annotate_flags, selection_flags},
    .main = annotate_main,
};
