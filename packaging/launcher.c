/* bin/gcblame of the download, linked statically. It starts the real command under the loader and
 * the libraries that came with it, so nothing of the system's is needed. See scripts/release. */
#include "record/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char *folder = realpath("/proc/self/exe", NULL), *loader, *libraries, *command;
    if (!folder) {
        fputs("gcblame: cannot read /proc/self/exe; gcblame needs /proc to be mounted\n", stderr);
        return 125;
    }
    *strrchr(folder, '/') = '\0';
    const char *preload = getenv("LD_PRELOAD");
    if (preload) {
        setenv(RECORDER_HELD_PRELOAD, preload, true);
        unsetenv("LD_PRELOAD");
    }
    /* The loader is named gcblame, so that is what ps and pkill see. */
    if (asprintf(&loader, "%s/../lib/gcblame/gcblame", folder) < 0 ||
        asprintf(&libraries, "%s/../lib/gcblame/system", folder) < 0 ||
        asprintf(&command, "%s/../lib/gcblame/command", folder) < 0)
        return 125;
    char *options[] = {loader, "--inhibit-cache", "--library-path", libraries, command};
    enum { OPTION_COUNT = sizeof options / sizeof *options };
    char *words[OPTION_COUNT + argc];
    memcpy(words, options, sizeof options);
    memcpy(words + OPTION_COUNT, argv + 1, (size_t)argc * sizeof *argv);
    execv(loader, words);
    fprintf(stderr, "gcblame: cannot run %s: %m; unpack the whole download again\n", loader);
    return 125;
}
