#include "record/launch.h"

#include "base/containers.h"
#include "base/macros.h"
#include "base/procfs.h"
#include "ptrace/obstacles.h"
#include "ptrace/traced_start.h"
#include "record/agent_path.h"
#include "runtime/symbols.h"
#include "symbols/elf_file.h"
#include "symbols/stripped.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Takes over `setting`: "NAME=value", or "NAME" to unset. */
static void put_variable(char ***variables, char *setting)
{
    size_t length = strcspn(setting, "=");
    for (ptrdiff_t at = arrlen(*variables) - 1; at >= 0; at--) {
        if (strncmp((*variables)[at], setting, length) == 0 && (*variables)[at][length] == '=') {
            free((*variables)[at]);
            arrdel(*variables, at);
        }
    }
    if (setting[length])
        arrput(*variables, setting);
    else
        free(setting);
}

/* After the user's own entries, which may need to come first. */
static void append_to_list(char ***variables, const char *name, const char *own, const char *entry)
{
    put_variable(variables, own && *own ? memory_format("%s=%s:%s", name, own, entry)
                                        : memory_format("%s=%s", name, entry));
}

static bool add_preload(char ***variables, struct error *err)
{
    char *path = agent_path_find(AGENT_FILE, err);
    if (!path)
        return false;
    bool ok = !strpbrk(path, ":;$") ||
              error_set(err,
                        "the dynamic linker cannot load %s; install gcblame under a path "
                        "without a colon, semicolon or dollar sign",
                        path);
    /* LD_PRELOAD is split at spaces too, and the search path is not. */
    const char *library = path;
    if (strchr(path, ' ')) {
        char *slash = strrchr(path, '/');
        *slash = '\0';
        library = slash + 1;
        append_to_list(variables, "LD_LIBRARY_PATH", getenv("LD_LIBRARY_PATH"), path);
    }
    const char *held = getenv(RECORDER_HELD_PRELOAD);
    put_variable(variables, memory_format(RECORDER_HELD_PRELOAD));
    append_to_list(variables, "LD_PRELOAD", held ? held : getenv("LD_PRELOAD"), library);
    free(path);
    return ok;
}

static int spawn(pid_t *pid, const struct recorder_options *options, char **variables,
                 const sigset_t *signal_mask)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, signal_mask);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; options->streams && stream < 3; stream++)
        posix_spawn_file_actions_adddup2(&actions, options->streams[stream], stream);
    int failure =
        posix_spawnp(pid, options->command[0], &actions, &attributes, options->command, variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static char *find_on_path(const char *command)
{
    const char *folders = strchr(command, '/') ? NULL : getenv("PATH");
    while (folders && *folders) {
        int length = (int)strcspn(folders, ":");
        char *path = memory_format("%.*s%s%s", length, folders, length ? "/" : "", command);
        if (access(path, X_OK) == 0)
            return path;
        free(path);
        folders += length + (folders[length] == ':');
    }
    return memory_format("%s", command);
}

struct command_file {
    bool is_static, is_ocaml, is_packed;
    const char *privilege; /* why the loader would ignore the agent, and tracing do harm; or NULL */
};

static struct command_file examine(const char *path)
{
    struct command_file found = {0};
    struct stat status = {0};
    stat(path, &status);
    if (status.st_mode & (S_ISUID | S_ISGID))
        found.privilege = "it is setuid or setgid; profile a copy that is not";
    else if (getxattr(path, "security.capability", NULL, 0) > 0)
        found.privilege = "it has file capabilities; profile a copy, which has none";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    found.is_packed = stripped_is_packed(descriptor);
    struct elf_file file;
    if (descriptor >= 0 && elf_file_is_static(descriptor) &&
        elf_file_open(&file, descriptor, &(struct error){0})) {
        found.is_static = true;
        found.is_ocaml =
            elf_file_find(&file, RUNTIME_ANY_MARKER).address || stripped_is_ocaml(&file);
        elf_file_close(&file);
    }
    if (descriptor >= 0)
        close(descriptor);
    return found;
}

/* Nothing can be preloaded into a static program. The child waits until it is traced. */
static int spawn_traced(struct launched *out, const char *path,
                        const struct recorder_options *options, char **variables,
                        const sigset_t *signal_mask)
{
    int gate[2];
    if (pipe2(gate, O_CLOEXEC))
        return errno;
    out->pid = fork();
    int failure = out->pid < 0 ? errno : 0;
    if (out->pid == 0) {
        close(gate[1]);
        if (read(gate[0], &(char){0}, 1) == 0) {
            for (int stream = 0; options->streams && stream < 3; stream++)
                dup2(options->streams[stream], stream);
            sigprocmask(SIG_SETMASK, signal_mask, NULL);
            execve(path, options->command, variables);
        }
        _exit(126);
    }
    out->is_traced = !failure && traced_start_seize(out->pid);
    if (!out->is_traced)
        out->silence = "it is statically linked, and the kernel does not let gcblame trace it; see "
                       "kernel.yama.ptrace_scope";
    close(gate[0]);
    close(gate[1]);
    return failure;
}

static int start(struct launched *out, const struct recorder_options *options, char **variables,
                 const sigset_t *signal_mask)
{
    char *path = find_on_path(options->command[0]);
    struct command_file file = examine(path);
    out->silence = file.privilege   ? file.privilege
                   : file.is_packed ? OBSTACLE_PACKED
                   : file.is_static ? OBSTACLE_STATIC
                                    : "it did not load gcblame's agent, or could not reach gcblame";
    int failure = file.is_ocaml && !file.privilege && access(path, X_OK) == 0
                      ? spawn_traced(out, path, options, variables, signal_mask)
                      : spawn(&out->pid, options, variables, signal_mask);
    free(path);
    return failure;
}

static const char *remedy(const char *command, int failure)
{
    if (failure == ENOENT && !strchr(command, '/'))
        return access(command, F_OK) == 0 ? "; to run the one in this folder, put ./ before it"
                                          : "; check its name and your PATH";
    if (failure == ENOENT && access(command, F_OK) == 0)
        return "; the interpreter that it names is missing";
    if (failure == ENOEXEC)
        return "; if it is a script, give it a #! line";
    return failure == EACCES ? "; it must be an executable file" : "";
}

struct launched launch_command(const struct recorder_options *options,
                               const struct recorder_key *key, const sigset_t *signal_mask,
                               int *failure_status, struct error *err)
{
    char **variables = NULL;
    for (char **variable = environ; *variable; variable++)
        arrput(variables, memory_format("%s", *variable));
    for (char *const *setting = options->environment; setting && *setting; setting++)
        put_variable(&variables, memory_format("%s", *setting));
    put_variable(&variables,
                 memory_format(RECORDER_VARIABLE "=" RECORDER_KEY_FORMAT, key->name, key->secret));
    struct procfs_text own = procfs_status(getpid());
    int filters =
        (int)MAX(procfs_number(&own, "Seccomp_filters"), procfs_number(&own, "Seccomp") > 0);
    put_variable(&variables, filters ? memory_format(FILTERS_VARIABLE "=%0*d", filters, 0)
                                     : memory_format(FILTERS_VARIABLE));

    struct launched launched = {0};
    if (add_preload(&variables, err)) {
        arrput(variables, NULL);
        int failure = start(&launched, options, variables, signal_mask);
        if (failure) {
            launched.pid = 0;
            *failure_status = failure == ENOENT ? 127 : 126;
            error_set(err, "cannot run %s: %s%s", options->command[0], strerror(failure),
                      remedy(options->command[0], failure));
        }
    }
    arreach (variable, variables)
        free(*variable);
    arrfree(variables);
    return launched;
}
