#include "record/agent_path.h"

#include "base/macros.h"
#include "base/memory.h"
#include "wire/message.h"

#include <string.h>

char *agent_path_find(struct error *err)
{
    static const char *const places[] = {"", "../lib/gcblame/"};
    char *folder = realpath("/proc/self/exe", NULL), *found = NULL;
    if (!folder) {
        error_set(err, "cannot read /proc/self/exe; gcblame needs /proc to be mounted");
        return NULL;
    }
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; !found && i < COUNT_OF(places); i++) {
        char *path = memory_format("%s/%s" AGENT_FILE, folder, places[i]);
        found = realpath(path, NULL);
        free(path);
    }
    if (!found)
        error_set(err, "cannot find " AGENT_FILE " in %s or %s/%s; install gcblame again", folder,
                  folder, places[1]);
    free(folder);
    return found;
}
