#include "analysis/dependencies.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "base/package_names.h"

#include <string.h>

/* For a program that runs far from its sources. None is a likely name for a module of one's own. */
static const char well_known_packages[] = " alcotest angstrom astring async atdgen batteries "
                                          "bigstringaf bos caqti cmdliner cohttp conduit"
                                          " containers csexp cstruct ctypes digestif domainslib "
                                          "dream dynlink eio ezjsonm faraday fmt fpath"
                                          " h2 httpaf httpun ipaddr irmin jsonm kcas logs lwt "
                                          "menhirlib miou mirage moonpool mtime ocamlgraph"
                                          " opium parsexp pcre piaf pprint ppxlib ptime qcheck "
                                          "rresult saturn sedlexing sexplib sexplib0 ssl"
                                          " stdcompat stdio tyxml uutf x509 xmlm yojson ";

/* These are common words, so that a module of that name must also have its library's file. */
static const struct {
    const char *module, *file_prefix;
} well_known_modules[] = {
    {"Base", "src/"},      {"Core", "core/src/"},
    {"Core_kernel", ""},   {"Core_unix", ""},
    {"Bin_prot", ""},      {"Re", "lib/"},
    {"Uri", "lib/"},       {"Graph", "src/"},
    {"Z", "z.ml"},         {"Q", "q.ml"},
    {"Str", "str.ml"},     {"Unix", "unix.ml"},
    {"UnixLabels", ""},    {"Thread", "thread.ml"},
    {"Mutex", "mutex.ml"}, {"Condition", "condition.ml"},
};

static bool is_vendored(const char *file)
{
    static const char *const folders[] = {"vendor/",      "vendors/", "vendored/", "duniverse/",
                                          "third_party/", "_opam/",   ".opam/",    "_private/"};
    for (const char *part = file; part; part = strchr(part, '/'), part = part ? part + 1 : NULL)
        for (size_t i = 0; i < COUNT_OF(folders); i++)
            if (strncmp(part, folders[i], strlen(folders[i])) == 0)
                return true;
    return false;
}

static bool is_well_known(const char *module, const char *file, const char *program)
{
    char package[PACKAGE_NAME_BYTES];
    if (!package_name_guess(package, module, program))
        return false;
    char word[PACKAGE_NAME_BYTES + 2] = " ";
    strcpy(stpcpy(word + 1, package), " ");
    for (size_t i = 0; i < COUNT_OF(well_known_modules); i++) {
        const char *prefix = well_known_modules[i].file_prefix;
        if (strcmp(module, well_known_modules[i].module) == 0)
            return strncmp(file, prefix, strlen(prefix)) == 0;
    }
    return strstr(well_known_packages, word);
}

/* The strongest that any frame of a module gives stands for them all. */
enum evidence { NO_EVIDENCE, SEEMS_INSTALLED, IS_IN_PROJECT, IS_VENDORED };

static enum evidence evidence_of(const struct profile *profile, const struct frame *frame,
                                 const char *module, const char *program)
{
    const char *file = profile->strings[frame->file];
    /* Above the top of a project, a folder may have any name. */
    if (*file == '/' ? strstr(file, "/.opam/") || strstr(file, "/_opam/") : is_vendored(file))
        return IS_VENDORED;
    if (frame->origin == ORIGIN_PROJECT)
        return IS_IN_PROJECT;
    return frame->origin == ORIGIN_INSTALLED || is_well_known(module, file, program)
               ? SEEMS_INSTALLED
               : NO_EVIDENCE;
}

static const char *first_program(const struct profile *profile)
{
    arreach (process, profile->processes)
        if (process->status == PROCESS_LINES)
            return profile->strings[process->program];
    return "";
}

bool *dependencies_of_frames(const struct profile *profile, const struct selection *selection)
{
    struct {
        char *key;
        enum evidence value;
    } *modules = NULL;
    sh_new_arena(modules);
    size_t count = arrlenu(profile->frames);
    ptrdiff_t *module_of_frame = memory_zeroed(count, sizeof *module_of_frame); /* plus 1 */
    const char *program = first_program(profile);
    for (size_t i = 1; i < count; i++) {
        const struct frame *frame = &profile->frames[i];
        if (frame_is_library(profile, frame, NULL))
            continue;
        const char *function = profile->strings[frame->function];
        char module[256] = "";
        memcpy(module, function, MIN(strcspn(function, "."), sizeof module - 1));
        if (shgeti(modules, module) < 0)
            shput(modules, module, NO_EVIDENCE);
        ptrdiff_t at = shgeti(modules, module);
        enum evidence evidence = evidence_of(profile, frame, module, program);
        modules[at].value = MAX(modules[at].value, evidence);
        module_of_frame[i] = at + 1;
    }

    bool *is_dependency = memory_zeroed(count, sizeof *is_dependency), has_own_code = false;
    for (size_t i = 1; i < count; i++) {
        if (!module_of_frame[i])
            continue;
        enum evidence evidence = modules[module_of_frame[i] - 1].value;
        is_dependency[i] = (evidence == SEEMS_INSTALLED || evidence == IS_VENDORED) &&
                           !frame_matches(profile, &profile->frames[i], selection->own);
        has_own_code |= !is_dependency[i];
    }
    if (!has_own_code)
        memset(is_dependency, 0, count);
    free(module_of_frame);
    shfree(modules);
    return is_dependency;
}
