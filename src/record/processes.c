#include "record/processes.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/procfs.h"
#include "base/text.h"
#include "record/limits.h"
#include "record/options.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <unistd.h>

/* How long a process may take to be heard from after a fork or exec, before it never will be. */
static const uint64_t patience_ns = 2 * NS_PER_S;

static struct profile *profile_of(const struct processes *processes)
{
    return processes->context.builder.profile;
}

static uint64_t elapsed_ns(const struct processes *processes)
{
    return clock_now_ns() - processes->context.origin_ns;
}

struct process_reader *processes_find(const struct processes *processes, pid_t pid)
{
    arreach (reader, processes->readers)
        if ((*reader)->pid == pid)
            return *reader;
    return NULL;
}

static struct process_reader *find_by_token(const struct processes *processes, uint64_t token)
{
    arreach (reader, processes->readers)
        if ((*reader)->token == token)
            return *reader;
    return NULL;
}

static struct ended_parent as_parent(const struct process_reader *reader)
{
    return (struct ended_parent){
        reader->token, reader->process, reader->runtime, reader->counts_lines, 0, 0};
}

void processes_end(struct processes *processes, struct process_reader *reader)
{
    uint64_t forks = process_reader_forks(reader);
    if (forks > reader->heard_children) {
        struct ended_parent parent = as_parent(reader);
        parent.unheard_children = forks - reader->heard_children;
        parent.end_ns = elapsed_ns(processes);
        arrput(processes->ended_parents, parent);
    }
    ptrdiff_t at = 0;
    while (processes->readers[at] != reader)
        at++;
    arrdel(processes->readers, at);
    process_reader_finish(&processes->context, reader);
}

void processes_end_vanished(struct processes *processes)
{
    for (ptrdiff_t at = arrlen(processes->readers) - 1; at >= 0; at--)
        if (processes->readers[at]->is_gone)
            processes_end(processes, processes->readers[at]);
}

/* The file that a process runs now; zeros if that cannot be seen. */
static struct stat executable_of(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    struct stat status = {0};
    stat(path, &status);
    return status;
}

void processes_end_replaced(struct processes *processes)
{
    for (ptrdiff_t at = arrlen(processes->readers) - 1; at >= 0; at--) {
        struct process_reader *reader = processes->readers[at];
        ino_t running = executable_of(reader->pid).st_ino;
        if (!running || !reader->executable || running == reader->executable)
            continue;
        if (!reader->replaced_ns)
            reader->replaced_ns = elapsed_ns(processes);
        if (elapsed_ns(processes) - reader->replaced_ns > patience_ns) {
            process_reader_row(&processes->context, reader)->end = END_EXECUTED;
            processes_end(processes, reader);
        }
    }
}

bool processes_are_running(struct processes *processes)
{
    for (ptrdiff_t at = arrlen(processes->ended_parents) - 1; at >= 0; at--) {
        const struct ended_parent *parent = &processes->ended_parents[at];
        if (!parent->unheard_children || elapsed_ns(processes) - parent->end_ns > patience_ns)
            arrdel(processes->ended_parents, at);
    }
    arreach (reader, processes->readers)
        if ((*reader)->runtime)
            return true;
    return arrlen(processes->ended_parents) > 0;
}

static struct process *add_row(struct processes *processes, pid_t pid, uint64_t start_ns)
{
    struct process row = {.pid = (uint64_t)pid,
                          .is_launched = pid == processes->launched_pid,
                          .start_ns = start_ns,
                          .end_ns = start_ns};
    memset(&row.parameters, 0xff, sizeof row.parameters); /* PARAMETER_ABSENT */
    arrput(profile_of(processes)->processes, row);
    return &arrlast(profile_of(processes)->processes);
}

struct process *processes_add_silent(struct processes *processes, const char *program,
                                     const char *reason)
{
    struct profile *profile = profile_of(processes);
    struct process *row = add_row(processes, processes->launched_pid, 0);
    row->end_ns = elapsed_ns(processes);
    row->program = profile_intern_string(profile, program);
    row->command = profile->session.command;
    row->reason = profile_intern_string(profile, reason);
    return row;
}

/* NULL at the limit. */
static struct process_reader *add_reader(struct processes *processes,
                                         const struct received *received)
{
    const struct message *message = &received->message;
    uint64_t cpu_before_ns =
        processes->is_attached && message->type == MESSAGE_HELLO ? message->cpu_ns : 0;
    struct process_reader *former = processes_find(processes, received->pid);
    if (former) {
        process_reader_row(&processes->context, former)->end = END_EXECUTED;
        cpu_before_ns = former->cpu_ceiling_ns = message->cpu_ns;
        processes_end(processes, former);
    }
    /* A service that keeps calling out to a shell must not use up the rows of its workers. */
    if (message->type == MESSAGE_HELLO && !message->is_ocaml &&
        received->pid != processes->launched_pid &&
        ++processes->others_heard > PROFILE_MAX_OTHER_PROCESSES) {
        profile_add_gap(profile_of(processes),
                        "Of the processes that are not OCaml, only the first %d are listed.",
                        PROFILE_MAX_OTHER_PROCESSES);
        return NULL;
    }
    if (arrlen(profile_of(processes)->processes) >= PROFILE_MAX_PROCESSES) {
        profile_add_gap(profile_of(processes), "Processes after the first %d were not profiled.",
                        PROFILE_MAX_PROCESSES);
        return NULL;
    }

    uint64_t origin_ns = processes->context.origin_ns;
    uint64_t start_ns =
        MIN(message->now_ns - MIN(message->now_ns, origin_ns), elapsed_ns(processes));
    if (received->pid == processes->launched_pid && !former && !processes->is_attached)
        start_ns = 0; /* its CPU time counts from the launch too */
    add_row(processes, received->pid, start_ns)->parent_pid = message->parent_pid;
    struct process_reader *reader = memory_zeroed(1, sizeof *reader);
    *reader = (struct process_reader){.token = message->token,
                                      .pid = received->pid,
                                      .pidfd = pidfd_open(received->pid, 0),
                                      .executable = executable_of(received->pid).st_ino,
                                      .process = arrlenu(profile_of(processes)->processes) - 1,
                                      .interval.origin_ns = origin_ns,
                                      .interval_start_ns = start_ns,
                                      .cpu_before_ns = cpu_before_ns,
                                      .seen.cpu_ns = cpu_before_ns};
    reader->is_gone =
        reader->pidfd < 0 || clock_getcpuclockid(reader->pid, &reader->cpu_clock) != 0;
    if (!reader->is_gone)
        epoll_ctl(processes->poller, EPOLL_CTL_ADD, reader->pidfd,
                  &(struct epoll_event){.events = EPOLLIN, .data.u64 = (uint64_t)reader->pid});
    arrput(processes->readers, reader);
    return reader;
}

static void describe(struct profile *profile, struct process *process, const struct message *hello)
{
    char **words = NULL;
    for (size_t at = 0; at < MIN(hello->text_bytes, sizeof hello->text);
         at += strlen(hello->text + at) + 1)
        arrput(words, (char *)hello->text + at);
    bool is_interpreted =
        arrlen(words) > 1 && strncmp(basename(hello->program), "ocamlrun", 8) == 0;
    process->program = profile_intern_string(profile, is_interpreted ? words[1] : hello->program);
    arrput(words, NULL);
    char *command = text_command_line(words);
    process->command = profile_intern_string(profile, command);
    free(command);
    arrfree(words);
}

/* Plans the file that came along and answers with that. Returns why not, or NULL. */
static const char *answer(struct processes *processes, const struct received *received,
                          const struct runtime_layout *runtime, const struct binary **out)
{
    if (received->descriptor < 0)
        return "its file cannot be read";
    struct binary *binary = binaries_get(&processes->binaries, received->descriptor, runtime,
                                         processes->settings.wants_lines);
    *out = binary;
    if (!binary)
        return "this recording has met too many executables and plugins already";
    if (binary->refusal)
        return binary->refusal;
    if (binary->unmatched_sites)
        profile_add_gap(
            profile_of(processes),
            "The code of %zu allocation sites in %s was not recognised: their words are "
            "traced to no line.",
            binary->unmatched_sites, basename(received->message.program));
    if (!runtime && !processes->is_attached)
        binaries_note_start(&processes->binaries, binary, received->descriptor);
    struct reply reply = processes->settings;
    reply.wants_lines &= !binary->plan->runtime.is_bytecode;
    reply.is_sampled = binary->plan->is_sampled;
    if (binary->plan->runtime.is_stripped)
        reply.cpu.hz = 0;
    return message_send(received->connection, &reply, sizeof reply, binary->plan_descriptor)
               ? NULL
               : "it ended, or gave up waiting, before gcblame could answer it";
}

/* A process may have no /proc, or be forbidden to open files, and in a container it has another
 * name for its parent. The caller closes the descriptor, if it is a new one. */
static void complete_from_outside(struct received *received)
{
    struct message *hello = &received->message;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", received->pid);
    if (received->descriptor < 0)
        received->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (!*hello->program && readlink(path, hello->program, sizeof hello->program - 1) < 0)
        strcpy(hello->program, "?");
    snprintf(path, sizeof path, "/proc/%d/cmdline", received->pid);
    FILE *arguments = hello->text_bytes ? NULL : fopen(path, "re");
    if (arguments) {
        hello->text_bytes = (uint32_t)fread(hello->text, 1, sizeof hello->text - 1, arguments);
        fclose(arguments);
    }
    hello->parent_pid = (uint32_t)procfs_status_number(received->pid, "PPid");
}

static void note_stripped(struct processes *processes, const char *program)
{
    profile_add_gap(profile_of(processes),
                    "%s is static and stripped: sweeping counts as marking, and the causes of GC "
                    "time and most settings are not read.",
                    basename(program));
    if (processes->settings.wants_lines)
        profile_add_gap(profile_of(processes),
                        "%s is static and stripped: words are counted as with --exact, but not "
                        "those that C allocates, and there are no live words or CPU samples.",
                        basename(program));
}

static void introduce(struct processes *processes, const struct received *received)
{
    struct process_reader *reader = add_reader(processes, received);
    if (!reader)
        return;
    struct profile *profile = profile_of(processes);
    struct process *process = process_reader_row(&processes->context, reader);
    describe(profile, process, &received->message);
    if (received->message.is_ocaml && !reader->cpu_before_ns)
        event_reader_note_start(&reader->events, &processes->settings.cpu, reader->pid);
    const struct binary *binary = NULL;
    struct error err;
    const char *reason = !received->message.is_ocaml ? RECORDER_NOT_OCAML
                         : !limits_leave_room(reader->pid, &err)
                             ? err.message
                             : answer(processes, received, NULL, &binary);
    if (!reason) {
        reader->runtime = binary;
        process->ocaml_version = profile_intern_string(profile, binary->layout->version);
        process->is_bytecode = binary->plan->runtime.is_bytecode;
        reader->counts_lines = processes->settings.wants_lines && !process->is_bytecode;
        process->is_sampled = binary->plan->is_sampled;
        if (binary->plan->runtime.is_stripped)
            note_stripped(processes, received->message.program);
        else if (reader->counts_lines && processes->settings.is_sampled && !process->is_sampled)
            profile_add_gap(
                profile,
                "OCaml %s cannot be sampled, so every allocation was counted, as with --exact.",
                binary->layout->version);
        if (processes->settings.wants_lines && process->is_bytecode)
            reason = "it is bytecode, and lines need native code";
    }
    process->reason = reason ? profile_intern_string(profile, reason) : 0;
}

static void handle_hello(struct processes *processes, const struct received *received)
{
    struct received hello = *received;
    if (hello.message.is_ocaml && (processes->is_attached || hello.descriptor < 0))
        complete_from_outside(&hello);
    introduce(processes, &hello);
    if (hello.descriptor != received->descriptor)
        close(hello.descriptor);
}

/* Counts the child as heard. The result has no runtime if the parent is not being profiled. */
static struct ended_parent claim_parent(struct processes *processes, uint64_t token)
{
    struct process_reader *running = find_by_token(processes, token);
    if (running) {
        running->heard_children++;
        return as_parent(running);
    }
    arreach (parent, processes->ended_parents) {
        if (parent->token == token && parent->unheard_children) {
            parent->unheard_children--;
            return *parent;
        }
    }
    return (struct ended_parent){0};
}

static void handle_forked(struct processes *processes, const struct received *received)
{
    struct ended_parent parent = claim_parent(processes, received->message.parent_token);
    if (!parent.runtime) {
        profile_add_gap(profile_of(processes),
                        "A forked process was not profiled: gcblame had lost its parent.");
        return;
    }
    struct process_reader *reader = add_reader(processes, received);
    if (!reader)
        return;
    reader->runtime = parent.runtime;
    reader->counts_lines = parent.counts_lines;
    const struct process *from = &profile_of(processes)->processes[parent.process];
    struct process *process = process_reader_row(&processes->context, reader);
    process->parent_pid = from->pid;
    process->program = from->program;
    process->command = from->command;
    process->ocaml_version = from->ocaml_version;
    process->is_bytecode = from->is_bytecode;
    process->is_sampled = from->is_sampled;
    process->parameters = from->parameters;
    process->reason = from->is_bytecode ? from->reason : 0;
}

static void note_sandbox(struct processes *processes, const struct process_reader *reader)
{
    struct profile *profile = profile_of(processes);
    struct process *process = process_reader_row(&processes->context, reader);
    profile_add_gap(
        profile,
        "%s installed a seccomp filter, so any program that it then started was not profiled.",
        process_reader_name(&processes->context, reader));
    if (strcmp(profile->strings[process->reason], RECORDER_NOT_OCAML) == 0)
        process->reason = profile_intern_string(
            profile, "it installed a seccomp filter, which might kill what it starts for a call of "
                     "gcblame's; run gcblame inside that sandbox");
}

void processes_handle(void *context, const struct received *received)
{
    struct processes *processes = context;
    const struct message *message = &received->message;
    if (message->build != gcblame_build) {
        profile_add_gap(profile_of(processes),
                        "A process was not profiled: gcblame's agent was replaced by that of "
                        "another build during the recording.");
        return;
    }
    if (message->type == MESSAGE_HELLO)
        handle_hello(processes, received);
    if (message->type == MESSAGE_FORKED)
        handle_forked(processes, received);
    struct process_reader *reader = find_by_token(processes, message->token);
    if (reader && message->type == MESSAGE_SANDBOXED)
        note_sandbox(processes, reader);
    if (!reader || !reader->runtime)
        return;

    const struct binary *plugin;
    if (message->type == MESSAGE_PLUGIN)
        answer(processes, received, reader->runtime->layout,
               &plugin); /* the agent reports a failure */
    else if (message->type == MESSAGE_DOMAIN)
        process_reader_add_domain(&processes->context, reader, received->descriptor,
                                  message->domain);
    else if (message->type == MESSAGE_EXITING && processes->on_exit)
        processes->on_exit(processes->context.sink_context, reader->pid, reader->process,
                           message->now_ns);
    else if (message->type == MESSAGE_COUNTER)
        event_reader_hold(&reader->events, message->domain, received->descriptor);
    else if (message->type == MESSAGE_NOTE)
        profile_add_gap(profile_of(processes), "%s: %s.",
                        process_reader_name(&processes->context, reader), message->text);
    else if (message->type == MESSAGE_GAVE_UP)
        process_reader_give_up(&processes->context, reader, message->text);
    else if (message->type == MESSAGE_GAP)
        profile_add_gap(profile_of(processes), "Some words of %s are traced to no line: %s.",
                        process_reader_name(&processes->context, reader), message->text);
}

void processes_free(struct processes *processes)
{
    while (arrlen(processes->readers) > 0)
        processes_end(processes, processes->readers[0]);
    arrfree(processes->readers);
    arrfree(processes->ended_parents);
    if (binaries_have_changed(&processes->binaries))
        profile_add_gap(profile_of(processes), "A program's file was rewritten while it was being "
                                               "recorded, so some functions have no name.");
    stack_builder_free(&processes->context.builder);
    binaries_free(&processes->binaries);
}
