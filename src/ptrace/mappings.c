#include "ptrace/mappings.h"

#include "base/containers.h"

#include <stdio.h>
#include <string.h>

struct mapping *mappings_writable(pid_t pid)
{
    struct mapping *mappings = NULL;
    char *line = memory_format("/proc/%d/maps", pid);
    FILE *maps = fopen(line, "re");
    for (size_t room = strlen(line); maps && getline(&line, &room, maps) > 0;) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (strncmp(rest, " rw", 3) == 0)
            arrput(mappings, ((struct mapping){start, end, rest[4] == 's', !strchr(rest, '/')}));
    }
    free(line);
    if (maps)
        fclose(maps);
    return mappings;
}
