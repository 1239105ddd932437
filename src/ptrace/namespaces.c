#include "ptrace/namespaces.h"

#include "base/memory.h"
#include "wire/message.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_same_file(const char *ours, const char *theirs)
{
    struct stat a, b;
    return stat(ours, &a) == 0 && stat(theirs, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool namespaces_share_file(pid_t pid, const char *path)
{
    char *theirs = memory_format("/proc/%d/root%s", pid, path);
    bool is_same = is_same_file(path, theirs);
    free(theirs);
    return is_same;
}

/* -1 if it is ours, or cannot be seen: tracing will then be refused, with a better reason. */
static int open_if_other(pid_t pid, const char *kind)
{
    char ours[32], theirs[32];
    snprintf(ours, sizeof ours, "/proc/self/ns/%s", kind);
    snprintf(theirs, sizeof theirs, "/proc/%d/ns/%s", pid, kind);
    return is_same_file(ours, theirs) ? -1 : open(theirs, O_RDONLY | O_CLOEXEC);
}

static bool is_shared(pid_t pid, const char *kind)
{
    int other = open_if_other(pid, kind);
    return other < 0 || close(other);
}

bool namespaces_share_sockets(pid_t pid)
{
    return is_shared(pid, "net") && is_shared(pid, "user");
}

/* Root may enter the network at once. Anyone else gains the right to with the user namespace. */
static bool enter(pid_t pid)
{
    int user = open_if_other(pid, "user"), network = open_if_other(pid, "net");
    bool has_network = network < 0 || setns(network, CLONE_NEWNET) == 0;
    if (user >= 0 && (setns(user, CLONE_NEWUSER) || (setuid(0) && errno != EINVAL)))
        return false;
    return has_network || setns(network, CLONE_NEWNET) == 0;
}

int namespaces_open_within(pid_t pid, int (*make)(void *context), void *context)
{
    int ends[2], made = -1, cause = ECHILD;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return -1;
    pid_t child = fork();
    if (child == 0) {
        made = enter(pid) ? make(context) : -1;
        message_send(ends[1], &(int){errno}, sizeof cause, made);
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    message_receive(ends[0], &cause, sizeof cause, &made);
    close(ends[0]);
    close(ends[1]);
    errno = cause;
    return made;
}
