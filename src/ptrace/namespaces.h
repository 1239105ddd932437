/* What a process in a container sees differently. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether the process would find the same file at `path` as we do. */
bool namespaces_share_file(pid_t pid, const char *path);

/* Whether it has the same local sockets, and the same names for users. */
bool namespaces_share_sockets(pid_t pid);

/* Returns the descriptor that `make` opens in those two namespaces of the process, as the root user
 * there. `make` runs in a child. Returns -1 on failure, and sets errno. */
int namespaces_open_within(pid_t pid, int (*make)(void *context), void *context);
