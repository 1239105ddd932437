/* Small text files of the kernel's. */
#pragma once

#include <sys/types.h>

struct procfs_text {
    char text[8192]; /* empty if there is no such file */
};

struct procfs_text procfs_read(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct procfs_text procfs_status(pid_t pid);

/* Where a link leads. */
struct procfs_text procfs_link(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* What follows `name`, and any colon and spaces, on the line that begins with it; or "", and 0. */
const char *procfs_field(const struct procfs_text *file, const char *name);
long procfs_number(const struct procfs_text *file, const char *name);

long procfs_status_number(pid_t pid, const char *name);

/* From -1000 to 1000: how soon the kernel kills it for want of memory. Returns what it was. */
long procfs_set_oom_score(pid_t pid, long score);
