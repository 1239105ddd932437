#include "symbols/source_tree.h"

#include "base/containers.h"
#include "base/package_names.h"
#include "base/procfs.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Other builds put a program beside its sources, or in a folder such as build/bin. */
enum { FOLDERS_ABOVE_BINARY = 3 };

static bool exists(const char *folder, size_t length, const char *name)
{
    char *path = memory_format("%.*s/%s", (int)length, folder, name);
    bool is_there = access(path, F_OK) == 0;
    free(path);
    return is_there;
}

/* A rule may run its program from _build/.sandbox/HASH/CONTEXT, which lacks the sources. */
static char *find_context(const char *binary)
{
    static const char build[] = "/_build/", sandbox[] = ".sandbox/";
    for (const char *at = binary; (at = strstr(at, build)); at++) {
        const char *name = at + strlen(build);
        if (strncmp(name, sandbox, strlen(sandbox)) == 0)
            name = strchrnul(name + strlen(sandbox), '/');
        name += *name == '/';
        char *context = memory_format("%.*s%s%.*s", (int)(at - binary), binary, build,
                                      (int)strcspn(name, "/"), name);
        if (exists(context, strlen(context), ".dune"))
            return context;
        free(context);
    }
    return NULL;
}

void source_tree_open(struct source_tree *out, int descriptor)
{
    struct procfs_text link = procfs_link("/proc/self/fd/%d", descriptor);
    const char *target = link.text;
    *out = (struct source_tree){.binary = memory_format("%s", target)};
    /* If it was deleted, the tree has been cleaned or rebuilt since. */
    if (access(target, F_OK) == 0)
        out->context = find_context(target);
    sh_new_arena(out->known);
}

void source_tree_close(struct source_tree *tree)
{
    free(tree->binary);
    free(tree->context);
    shfree(tree->known);
}

static bool has_source(const struct source_tree *tree, const char *file)
{
    if (*file == '/')
        return access(file, F_OK) == 0;
    if (tree->context)
        return exists(tree->context, strlen(tree->context), file);
    const char *end = strchr(tree->binary, '\0');
    for (int up = 0; up < FOLDERS_ABOVE_BINARY; up++) {
        end = memrchr(tree->binary, '/', (size_t)(end - tree->binary));
        if (!end)
            break;
        if (exists(tree->binary, (size_t)(end - tree->binary), file))
            return true;
    }
    return false;
}

/* Yojson.Safe has lines of lib/read.ml, and the project's own lib/read.ml is another file. */
static bool is_named_for(const char *function, const char *file)
{
    const char *name = basename(file);
    size_t length = strcspn(name, ".");
    for (const char *part = function;; part++) {
        if (strncasecmp(part, name, length) == 0 && strchr(".", part[length]))
            return true;
        if (!(part = strchr(part, '.')))
            return false;
    }
}

static bool is_installed(const struct source_tree *tree, const char *function)
{
    char package[PACKAGE_NAME_BYTES];
    if (!package_name_guess(package, function, tree->binary))
        return false;
    const char *opam_switch = getenv("OPAM_SWITCH_PREFIX");
    char *metadata = opam_switch ? memory_format("%s/lib/%s", opam_switch, package)
                                 : memory_format("/usr/lib/ocaml/%s", package);
    bool is_there = exists(metadata, strlen(metadata), "META");
    free(metadata);
    return is_there;
}

enum source_home source_tree_find(struct source_tree *tree, const char *function, const char *file)
{
    enum { HAS_SOURCE, IS_INSTALLED, IS_UNKNOWN };
    if (shgeti(tree->known, file) < 0) {
        /* A system's programs are built with their own libraries, which it installs too. */
        bool is_of_system = strncmp(tree->binary, "/usr/bin/", strlen("/usr/bin/")) == 0 ||
                            strncmp(tree->binary, "/usr/lib/", strlen("/usr/lib/")) == 0;
        int finding =
            has_source(tree, file) ? HAS_SOURCE
            : (tree->context && *file != '/') || (!is_of_system && is_installed(tree, function))
                ? IS_INSTALLED
                : IS_UNKNOWN;
        shput(tree->known, file, finding);
    }
    int finding = shget(tree->known, file);
    if (finding == HAS_SOURCE && is_named_for(function, file))
        return HOME_PROJECT;
    return finding == IS_INSTALLED ? HOME_INSTALLED : HOME_UNKNOWN;
}
