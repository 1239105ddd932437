#include "record/processes.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/text.h"
#include "record/recorder.h"

#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>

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

struct image *processes_find(const struct processes *processes, pid_t pid)
{
    arreach (image, processes->images)
        if ((*image)->pid == pid)
            return *image;
    return NULL;
}

static struct image *find_by_token(const struct processes *processes, uint64_t token)
{
    arreach (image, processes->images)
        if ((*image)->token == token)
            return *image;
    return NULL;
}

static struct ended_parent as_parent(const struct image *image)
{
    return (struct ended_parent){
        image->token, image->process, image->runtime, image->counts_lines, 0, 0};
}

void processes_end(struct processes *processes, struct image *image)
{
    uint64_t forks = image_forks(image);
    if (forks > image->heard_children) {
        struct ended_parent parent = as_parent(image);
        parent.unheard_children = forks - image->heard_children;
        parent.end_ns = elapsed_ns(processes);
        arrput(processes->ended_parents, parent);
    }
    ptrdiff_t at = 0;
    while (processes->images[at] != image)
        at++;
    arrdel(processes->images, at);
    image_finish(&processes->context, image);
}

void processes_end_vanished(struct processes *processes)
{
    for (ptrdiff_t at = arrlen(processes->images) - 1; at >= 0; at--)
        if (processes->images[at]->is_gone)
            processes_end(processes, processes->images[at]);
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
    for (ptrdiff_t at = arrlen(processes->images) - 1; at >= 0; at--) {
        struct image *image = processes->images[at];
        ino_t running = executable_of(image->pid).st_ino;
        if (!running || !image->executable || running == image->executable)
            continue;
        if (!image->replaced_ns)
            image->replaced_ns = elapsed_ns(processes);
        if (elapsed_ns(processes) - image->replaced_ns > patience_ns) {
            image_process(&processes->context, image)->end = END_EXECUTED;
            processes_end(processes, image);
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
    arreach (image, processes->images)
        if ((*image)->runtime)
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
static struct image *add_image(struct processes *processes, const struct received *received)
{
    const struct message *message = &received->message;
    uint64_t cpu_before_ns =
        processes->is_attached && message->type == MESSAGE_HELLO ? message->cpu_ns : 0;
    struct image *former = processes_find(processes, received->pid);
    if (former) {
        image_process(&processes->context, former)->end = END_EXECUTED;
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
    struct image *image = memory_zeroed(1, sizeof *image);
    *image = (struct image){.token = message->image,
                            .pid = received->pid,
                            .pidfd = pidfd_open(received->pid, 0),
                            .executable = executable_of(received->pid).st_ino,
                            .process = arrlenu(profile_of(processes)->processes) - 1,
                            .interval.origin_ns = origin_ns,
                            .interval_start_ns = start_ns,
                            .cpu_before_ns = cpu_before_ns,
                            .seen.cpu_ns = cpu_before_ns};
    image->is_gone = image->pidfd < 0 || clock_getcpuclockid(image->pid, &image->cpu_clock) != 0;
    if (!image->is_gone)
        epoll_ctl(processes->poller, EPOLL_CTL_ADD, image->pidfd,
                  &(struct epoll_event){.events = EPOLLIN, .data.u64 = (uint64_t)image->pid});
    arrput(processes->images, image);
    return image;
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
    return message_send(received->connection, &reply, sizeof reply, binary->plan_descriptor)
               ? NULL
               : "it ended, or gave up waiting, before gcblame could answer it";
}

static void handle_hello(struct processes *processes, const struct received *received)
{
    struct image *image = add_image(processes, received);
    if (!image)
        return;
    struct profile *profile = profile_of(processes);
    struct process *process = image_process(&processes->context, image);
    describe(profile, process, &received->message);
    if (received->message.is_ocaml && !image->cpu_before_ns)
        event_reader_note_start(&image->events, &processes->settings.cpu, image->pid);
    const struct binary *binary = NULL;
    const char *reason = received->message.is_ocaml ? answer(processes, received, NULL, &binary)
                                                    : RECORDER_NOT_OCAML;
    if (!reason) {
        image->runtime = binary;
        process->ocaml_version = profile_intern_string(profile, binary->layout->version);
        process->is_bytecode = binary->plan->runtime.is_bytecode;
        image->counts_lines = processes->settings.wants_lines && !process->is_bytecode;
        if (processes->settings.wants_lines && process->is_bytecode)
            reason = "it is bytecode, and lines need native code";
    }
    process->reason = reason ? profile_intern_string(profile, reason) : 0;
}

/* Counts the child as heard. The result has no runtime if the parent is not being profiled. */
static struct ended_parent claim_parent(struct processes *processes, uint64_t token)
{
    struct image *running = find_by_token(processes, token);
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
    struct ended_parent parent = claim_parent(processes, received->message.parent_image);
    if (!parent.runtime) {
        profile_add_gap(profile_of(processes),
                        "A forked process was not profiled: gcblame had lost its parent.");
        return;
    }
    struct image *image = add_image(processes, received);
    if (!image)
        return;
    image->runtime = parent.runtime;
    image->counts_lines = parent.counts_lines;
    const struct process *from = &profile_of(processes)->processes[parent.process];
    struct process *process = image_process(&processes->context, image);
    process->parent_pid = from->pid;
    process->program = from->program;
    process->command = from->command;
    process->ocaml_version = from->ocaml_version;
    process->is_bytecode = from->is_bytecode;
    process->parameters = from->parameters;
    process->reason = from->is_bytecode ? from->reason : 0;
}

void processes_handle(void *context, const struct received *received)
{
    struct processes *processes = context;
    const struct message *message = &received->message;
    if (message->type == MESSAGE_HELLO)
        handle_hello(processes, received);
    if (message->type == MESSAGE_FORKED)
        handle_forked(processes, received);
    struct image *image = find_by_token(processes, message->image);
    if (!image || !image->runtime)
        return;

    const struct binary *plugin;
    if (message->type == MESSAGE_PLUGIN)
        answer(processes, received, image->runtime->layout,
               &plugin); /* the agent reports a failure */
    else if (message->type == MESSAGE_DOMAIN)
        image_add_domain(&processes->context, image, received->descriptor, message->domain);
    else if (message->type == MESSAGE_COUNTER)
        event_reader_hold(&image->events, message->domain, received->descriptor);
    else if (message->type == MESSAGE_NOTE)
        profile_add_gap(profile_of(processes), "%s: %s.", image_name(&processes->context, image),
                        message->text);
    else if (message->type == MESSAGE_GAVE_UP)
        image_give_up(&processes->context, image, message->text);
    else if (message->type == MESSAGE_GAP)
        profile_add_gap(profile_of(processes), "Some words of %s are traced to no line: %s.",
                        image_name(&processes->context, image), message->text);
}

void processes_free(struct processes *processes)
{
    while (arrlen(processes->images) > 0)
        processes_end(processes, processes->images[0]);
    arrfree(processes->images);
    arrfree(processes->ended_parents);
    binaries_free(&processes->binaries);
}
