#include "base/procfs.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct procfs_text procfs_read(const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    struct procfs_text read;
    FILE *file = fopen(path, "re");
    read.text[file ? fread(read.text, 1, sizeof read.text - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return read;
}

struct procfs_text procfs_link(const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    struct procfs_text target;
    ssize_t length = readlink(path, target.text, sizeof target.text - 1);
    target.text[length < 0 ? 0 : length] = '\0';
    return target;
}

struct procfs_text procfs_status(pid_t pid)
{
    return procfs_read("/proc/%d/status", pid);
}

const char *procfs_field(const struct procfs_text *file, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = file->text; *line; line = strchrnul(line, '\n'), line += *line != 0) {
        size_t gap = strncmp(line, name, length) == 0 ? strspn(line + length, ":\t ") : 0;
        if (gap)
            return line + length + gap;
    }
    return "";
}

long procfs_number(const struct procfs_text *file, const char *name)
{
    return strtol(procfs_field(file, name), NULL, 10);
}

long procfs_status_number(pid_t pid, const char *name)
{
    struct procfs_text status = procfs_status(pid);
    return procfs_number(&status, name);
}

long procfs_set_oom_score(pid_t pid, long score)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/oom_score_adj", pid);
    long before = strtol(procfs_read("%s", path).text, NULL, 10);
    FILE *file = fopen(path, "we");
    if (file) {
        fprintf(file, "%ld", score);
        fclose(file);
    }
    return before;
}
