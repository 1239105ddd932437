#include "ptrace/obstacles.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct status {
    char text[8192]; /* empty if there is no such process */
};

static void read_text(const char *path, char *out, size_t size_bytes)
{
    FILE *file = fopen(path, "re");
    out[file ? fread(out, 1, size_bytes - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
}

static struct status status_of(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    struct status status;
    read_text(path, status.text, sizeof status.text);
    return status;
}

static const char *field(const struct status *status, const char *name)
{
    char heading[32];
    int length = snprintf(heading, sizeof heading, "\n%s:\t", name);
    const char *found = strstr(status->text, heading);
    return found ? found + length : "";
}

static long number(const struct status *status, const char *name)
{
    return strtol(field(status, name), NULL, 10);
}

static bool is_same_file(const char *ours, const char *theirs)
{
    struct stat a, b;
    return stat(ours, &a) == 0 && stat(theirs, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* False too if it cannot be seen: tracing will then be refused, with a better reason. */
static bool has_own_namespace(pid_t pid, const char *kind)
{
    char ours[32], theirs[32];
    snprintf(ours, sizeof ours, "/proc/self/ns/%s", kind);
    snprintf(theirs, sizeof theirs, "/proc/%d/ns/%s", pid, kind);
    return is_same_file(theirs, theirs) && !is_same_file(ours, theirs);
}

static bool check_state(pid_t pid, const struct status *status, struct error *err)
{
    if (!*status->text)
        return error_set(err, "there is no such process; find its pid with: pgrep -a NAME");
    if (number(status, "Tgid") != pid)
        return error_set(err, "that is a thread; give the pid of its process, %ld",
                         number(status, "Tgid"));
    if (*field(status, "State") == 'Z')
        return error_set(err, "it has ended");
    if (*field(status, "State") == 'T')
        return error_set(err, "it is stopped; continue it first with: kill -CONT %d", pid);
    return true;
}

bool obstacles_check(pid_t pid, struct error *err)
{
    struct status status = status_of(pid), own = status_of(getpid());
    if (!check_state(pid, &status, err))
        return false;
    if (has_own_namespace(pid, "net") || has_own_namespace(pid, "user"))
        return error_set(err,
                         "it is in another %s namespace, where it could not reach gcblame; run "
                         "gcblame in its container, or with: nsenter --target %d --%s gcblame ...",
                         has_own_namespace(pid, "net") ? "network" : "user", pid,
                         has_own_namespace(pid, "user") ? "all" : "net");
    /* A filter that we have too is the container's, and has let gcblame come this far. */
    if (number(&status, "Seccomp") > number(&own, "Seccomp") ||
        number(&status, "Seccomp_filters") > number(&own, "Seccomp_filters"))
        return error_set(err, "its seccomp filter might kill it for a system call of gcblame's "
                              "agent; run it without the filter, or start it under gcblame");
    return true;
}

bool obstacles_check_file(pid_t pid, const char *path, struct error *err)
{
    char *theirs = memory_format("/proc/%d/root%s", pid, path);
    bool is_same = is_same_file(path, theirs);
    free(theirs);
    return is_same ||
           error_set(err,
                     "it is in another mount namespace or root directory, which lacks %s; run "
                     "gcblame in its container, or mount that file there under the same path",
                     path);
}

bool obstacles_explain_refusal(pid_t pid, int cause, struct error *err)
{
    struct status status = status_of(pid);
    if (!check_state(pid, &status, err))
        return false;
    long tracer = number(&status, "TracerPid"), owner = number(&status, "Uid");
    char scope[8];
    read_text("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope);
    if (tracer)
        return error_set(
            err, "process %ld is tracing it already; end that debugger or strace first", tracer);
    if (*scope == '3')
        return error_set(err, "kernel.yama.ptrace_scope is 3, which forbids attaching until the "
                              "next boot; start the program under gcblame instead");
    if (geteuid() != 0 && owner != geteuid())
        return error_set(err, "it belongs to another user (uid %ld); run gcblame with sudo", owner);
    if (geteuid() != 0 && *scope > '0')
        return error_set(err,
                         "kernel.yama.ptrace_scope is %c; run gcblame with sudo, or allow "
                         "attaching with: sudo sysctl kernel.yama.ptrace_scope=0",
                         *scope);
    return error_set(err,
                     "the kernel does not let gcblame trace it (%s); run gcblame as root, and in a "
                     "container with CAP_SYS_PTRACE",
                     strerror(cause));
}
