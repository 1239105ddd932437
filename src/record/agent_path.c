#include "record/agent_path.h"

#include "base/macros.h"
#include "base/memory.h"
#include "symbols/elf_file.h"
#include "wire/message.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool is_of_this_build(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct elf_file file = {0};
    const void *build = NULL;
    if (descriptor >= 0 && elf_file_open(&file, descriptor, &(struct error){0}))
        build = elf_file_bytes_at(&file, elf_file_find(&file, AGENT_BUILD_SYMBOL).address,
                                  sizeof gcblame_build);
    bool is_same = build && memcmp(build, &gcblame_build, sizeof gcblame_build) == 0;
    elf_file_close(&file);
    if (descriptor >= 0)
        close(descriptor);
    return is_same;
}

char *agent_path_find(const char *name, struct error *err)
{
    static const char *const places[] = {"", "../lib/gcblame/"};
    char *folder = realpath("/proc/self/exe", NULL), *found = NULL;
    if (!folder) {
        error_set(err, "cannot read /proc/self/exe; gcblame needs /proc to be mounted");
        return NULL;
    }
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; !found && i < COUNT_OF(places); i++) {
        char *path = memory_format("%s/%s%s", folder, places[i], name);
        found = realpath(path, NULL);
        free(path);
    }
    if (!found) {
        error_set(err, "cannot find %s in %s or %s/%s; install gcblame again", name, folder, folder,
                  places[1]);
    } else if (!is_of_this_build(found)) {
        error_set(err, "%s is of another build than this gcblame; install gcblame again", found);
        free(found);
        found = NULL;
    }
    free(folder);
    return found;
}
