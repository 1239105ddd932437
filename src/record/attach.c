#include "record/attach.h"

#include "arch/tracing.h"
#include "base/clock.h"
#include "base/containers.h"
#include "ptrace/bare_injection.h"
#include "ptrace/injection.h"
#include "ptrace/obstacles.h"
#include "ptrace/safe_point.h"
#include "ptrace/sandbox.h"
#include "ptrace/traced_start.h"
#include "record/agent_path.h"
#include "record/limits.h"
#include "record/options.h"
#include "runtime/symbols.h"
#include "wire/attach.h"
#include "wire/bare.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

struct attachment {
    struct processes *processes;
    struct listener *listener;
    struct tracee tracee;
    struct safe_point_search search;
    struct safe_point point;
    char *agent_path;
    struct loaded_file bare; /* open if that is the agent to use */
    bool is_bare;
    uint64_t request_pointer, entry; /* 0 until the agent is loaded */
    uint64_t request;
    struct filters filters;
    bool is_joining;
    struct attach_plugin *plugins; /* stb_ds array */
    sigset_t signal_mask;
};

#define REQUEST(attachment, field) ((attachment)->request + offsetof(struct attach_request, field))

static struct profile *profile_of(const struct attachment *attachment)
{
    return attachment->processes->context.builder.profile;
}

static struct process_reader *reader_of(const struct attachment *attachment)
{
    return processes_find(attachment->processes, attachment->tracee.space.pid);
}

static void serve(void *context)
{
    struct attachment *attachment = context;
    listener_serve(attachment->listener, processes_handle, attachment->processes);
}

/* Files are planned first, so that the program need not wait for that while it is stopped. */
static bool plan_runtime(struct attachment *attachment, struct error *err)
{
    struct address_space *space = &attachment->tracee.space;
    if (attachment->is_joining && !limits_leave_room(space->pid, err))
        return false;
    struct binaries *binaries = &attachment->processes->binaries;
    bool wants_lines = attachment->processes->settings.wants_lines;
    struct loaded_file *holder = address_space_file_with(space, RUNTIME_ANY_MARKER);
    if (!holder)
        return obstacles_explain_no_runtime(space, err);
    const struct binary *runtime = binaries_get(binaries, holder->descriptor, NULL, wants_lines);
    if (!runtime || runtime->refusal)
        return error_set(err, "%s", runtime ? runtime->refusal : "it has too many plugins");
    attachment->search = (struct safe_point_search){
        .tracee = &attachment->tracee, .plan = runtime->plan, .bias = holder->bias};
    elf_file_function_at(&holder->file, 0); /* which sorts its symbols */
    return true;
}

static void plan_plugins(struct attachment *attachment)
{
    const struct runtime_layout *layout = &runtime_layouts[attachment->search.plan->runtime.layout];
    arreach (mapped, attachment->tracee.space.files) {
        if (!loaded_file_find(mapped, RUNTIME_PLUGIN_MARKER))
            continue;
        struct attach_plugin plugin = {.address = mapped->start};
        if (mapped->is_replaced || strlen(mapped->path) >= sizeof plugin.path ||
            arrlen(attachment->plugins) == ATTACH_MAX_PLUGINS) {
            profile_add_gap(profile_of(attachment),
                            "The words of the plugin %s are traced to no line: %s.", mapped->path,
                            mapped->is_replaced ? "its file has been replaced or deleted"
                                                : "it is past a limit of gcblame's");
            continue;
        }
        memcpy(plugin.path, mapped->path, strlen(mapped->path));
        arrput(attachment->plugins, plugin);
        binaries_get(&attachment->processes->binaries, mapped->descriptor, layout, true);
    }
}

static void note_agent(struct attachment *attachment, struct loaded_file *agent)
{
    attachment->request_pointer = loaded_file_find(agent, ATTACH_REQUEST_SYMBOL);
    attachment->entry = loaded_file_find(agent, ATTACH_ENTRY_SYMBOL);
}

static bool refuse_other_build(struct error *err)
{
    return error_set(
        err,
        "it holds the agent of another build of gcblame; use that build, or restart the program");
}

/* Finds the agent that the program has, or else chooses the one that it will get. */
static bool find_agent(struct attachment *attachment, struct error *err)
{
    const struct address_space *space = &attachment->tracee.space;
    struct loaded_file *agent = address_space_agent(space);
    note_agent(attachment, agent);
    if (agent)
        return attachment->entry || refuse_other_build(err);
    if (!bare_is_in(space) && injection_is_possible(space, attachment->agent_path))
        return true;
    char *path = agent_path_find(BARE_AGENT_FILE, err);
    attachment->is_bare = path != NULL;
    bool ok = path && bare_open(path, &attachment->bare, err);
    free(path);
    if (!ok || !bare_is_in(space))
        return ok;
    note_agent(attachment, &attachment->bare);
    return bare_matches(space, &attachment->bare) || refuse_other_build(err);
}

/* Looks, and changes nothing. end_attachment applies either way. */
static bool begin_attachment(struct attachment *attachment, pid_t pid, struct error *err)
{
    /* Ctrl-Z must not catch us with the program stopped. */
    sigset_t job_control;
    sigemptyset(&job_control);
    sigaddset(&job_control, SIGTSTP);
    sigprocmask(SIG_BLOCK, &job_control, &attachment->signal_mask);

    struct tracee *tracee = &attachment->tracee;
    *tracee = (struct tracee){.serve = serve, .context = attachment};
    if (!address_space_open(&tracee->space, pid))
        return obstacles_explain_refusal(pid, errno, err);
    if (!(attachment->agent_path = agent_path_find(AGENT_FILE, err)))
        return false;
    address_space_survey(&tracee->space, attachment->agent_path);
    if (!plan_runtime(attachment, err) || !find_agent(attachment, err))
        return false;
    tracee->slack = address_space_find_slack(&tracee->space, tracee_slack_bytes());
    const char *obstacle = tracee->slack ? remote_obstacle() : "its code has no spare bytes";
    return !obstacle || error_set(err, "%s; start the program under gcblame instead", obstacle);
}

static void end_attachment(struct attachment *attachment)
{
    tracee_release(&attachment->tracee, NULL);
    serve(attachment);
    address_space_close(&attachment->tracee.space);
    arrfree(attachment->plugins);
    if (attachment->is_bare)
        loaded_file_close(&attachment->bare);
    free(attachment->agent_path);
    sigprocmask(SIG_SETMASK, &attachment->signal_mask, NULL);
}

static bool stop(struct attachment *attachment, bool needs_all_threads, struct error *err)
{
    attachment->search.needs_all_threads = needs_all_threads;
    if (!safe_point_reach(&attachment->search, &attachment->point))
        return obstacles_explain_failure(&attachment->tracee, err);
    if (arrlen(attachment->tracee.threads) > ATTACH_MAX_THREADS)
        return error_set(err, "it has over the limit of %d threads", ATTACH_MAX_THREADS);
    return sandbox_read(&attachment->tracee, attachment->point.borrowable, attachment->is_joining,
                        &attachment->filters, err);
}

static bool post(struct attachment *attachment, uint64_t address, const void *bytes,
                 size_t size_bytes)
{
    attachment->tracee.failure = ESRCH;
    return address_space_write(&attachment->tracee.space, address, bytes, size_bytes);
}

static bool post_threads(struct attachment *attachment)
{
    struct attach_thread *rows = NULL;
    arreach (thread, attachment->tracee.threads) {
        struct thread_registers *registers = &thread->registers;
        arrput(rows, ((struct attach_thread){
                         stopped_thread_pointer(registers),
                         thread->is_in_ocaml ? stopped_allocation_pointer(registers) : 0,
                         stopped_stub_state(registers)}));
    }
    uint32_t count = (uint32_t)arrlenu(rows);
    bool ok = post(attachment, REQUEST(attachment, threads), rows, count * sizeof *rows) &&
              post(attachment, REQUEST(attachment, thread_count), &count, sizeof count);
    arrfree(rows);
    return ok;
}

static bool post_plugins(struct attachment *attachment)
{
    uint32_t count = (uint32_t)arrlenu(attachment->plugins);
    return post(attachment, REQUEST(attachment, plugins), attachment->plugins,
                count * sizeof *attachment->plugins) &&
           post(attachment, REQUEST(attachment, plugin_count), &count, sizeof count);
}

static bool explain_outcome(struct attachment *attachment, enum step_outcome outcome,
                            struct error *err)
{
    if (outcome == OUTCOME_TAKEN)
        return error_set(err, "another gcblame is profiling it; end that one first");
    serve(attachment);
    const struct process_reader *reader = reader_of(attachment);
    uint64_t reason =
        reader ? process_reader_row(&attachment->processes->context, reader)->reason : 0;
    if (outcome == OUTCOME_FAILED && reason)
        return error_set(err, "%s", profile_of(attachment)->strings[reason]);
    if (outcome == OUTCOME_FAILED && !reader)
        return error_set(err, "its agent could not reach gcblame. It needs three free descriptors, "
                              "and gcblame must run as its user or as root");
    return error_set(err, "its code could not be changed just now; try again");
}

static bool find_request(struct attachment *attachment, struct error *err)
{
    struct tracee *tracee = &attachment->tracee;
    uint64_t *request = &attachment->request;
    if (address_space_read(&tracee->space, attachment->request_pointer, request, sizeof *request) &&
        *request)
        return true;
    const uint64_t mapping[6] = {ATTACH_REQUEST_ADDRESS, sizeof(struct attach_request),
                                 PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX};
    if (!tracee_system_call(tracee, attachment->point.borrowable, SYS_mmap, mapping, request))
        return obstacles_explain_failure(tracee, err);
    if ((int64_t)*request < 0)
        return error_set(err, "it has no memory to spare");
    return post(attachment, attachment->request_pointer, request, sizeof *request) ||
           obstacles_explain_failure(tracee, err);
}

static bool post_filters(struct attachment *attachment)
{
    const struct filters *filters = &attachment->filters;
    return post(attachment, REQUEST(attachment, filters), filters,
                filters->count ? sizeof *filters : offsetof(struct filters, ends));
}

/* Anything but OUTCOME_DONE fills in `err`. */
static enum step_outcome take_step(struct attachment *attachment, enum step step, struct error *err)
{
    if (!find_request(attachment, err))
        return OUTCOME_FAILED;
    struct remote_call call = {.function = attachment->entry,
                               .arguments = {step},
                               .stack_end = REQUEST(attachment, stack) + ATTACH_STACK_BYTES};
    if (step == STEP_ACTIVATE || step == STEP_LEAVE) {
        call.is_holding = REQUEST(attachment, is_holding);
        call.are_all_parked = REQUEST(attachment, are_all_parked);
        call.parking = REQUEST(attachment, parking);
    }
    const struct recorder_key *key = &attachment->listener->key;
    uint64_t result;
    if (!post(attachment, REQUEST(attachment, recorder), key, sizeof *key) ||
        !post_filters(attachment) ||
        !(step <= STEP_PREPARE ? post_plugins(attachment) : post_threads(attachment)) ||
        !tracee_call(&attachment->tracee, attachment->point.borrowable, &call, &result)) {
        obstacles_explain_failure(&attachment->tracee, err);
        return OUTCOME_FAILED;
    }
    enum step_outcome outcome = (uint32_t)result;
    if (outcome != OUTCOME_DONE)
        explain_outcome(attachment, outcome, err);
    return outcome;
}

static void note_thread_in_c(const struct attachment *attachment, const char *verb)
{
    if (attachment->point.has_thread_in_c)
        profile_add_gap(profile_of(attachment),
                        "A thread was in a long call to C when gcblame %s, so the total of words "
                        "may be off by up to one minor heap.",
                        verb);
}

static bool leave(struct attachment *attachment, struct error *err)
{
    enum { MOST_TRIES = 200 };
    enum step_outcome outcome = OUTCOME_BAD_MOMENT;
    for (int tries = 0; outcome == OUTCOME_BAD_MOMENT && tries < MOST_TRIES; tries++) {
        outcome =
            stop(attachment, true, err) ? take_step(attachment, STEP_LEAVE, err) : OUTCOME_FAILED;
        struct process_reader *reader = reader_of(attachment);
        if (outcome == OUTCOME_DONE && reader) {
            reader->cpu_ceiling_ns = clock_ns(reader->cpu_clock);
            note_thread_in_c(attachment, "left");
        }
        tracee_release(&attachment->tracee, NULL);
        if (outcome == OUTCOME_BAD_MOMENT)
            nanosleep(&(struct timespec){.tv_nsec = 5 * NS_PER_MS}, NULL);
    }
    return outcome == OUTCOME_DONE;
}

static bool load_agent(struct attachment *attachment, struct error *err)
{
    struct tracee *tracee = &attachment->tracee;
    struct traced_thread *thread = attachment->point.borrowable;
    struct loaded_file usual;
    if (attachment->is_bare ? !bare_load(tracee, thread, &attachment->bare, err)
                            : !injection_load(tracee, thread, attachment->agent_path, &usual, err))
        return tracee->failure ? obstacles_explain_failure(tracee, err) : false;
    note_agent(attachment, attachment->is_bare ? &attachment->bare : &usual);
    if (!attachment->is_bare)
        loaded_file_close(&usual);
    return true;
}

static bool provide_agent(struct attachment *attachment, struct error *err)
{
    return (attachment->entry || load_agent(attachment, err)) &&
           (!attachment->is_bare ||
            bare_introduce(&attachment->tracee, attachment->point.borrowable, &attachment->bare,
                           attachment->processes->settings.cpu.hz != 0, err));
}

/* The other threads run meanwhile, since they may hold locks that the loader needs. */
static enum step_outcome prepare(struct attachment *attachment, struct error *err)
{
    enum step_outcome outcome = OUTCOME_FAILED;
    if (stop(attachment, false, err)) {
        tracee_release(&attachment->tracee, attachment->point.borrowable);
        if (provide_agent(attachment, err))
            outcome = take_step(attachment, STEP_PREPARE, err);
    }
    tracee_release(&attachment->tracee, NULL);
    return outcome;
}

static bool bind_stub_states(struct attachment *attachment)
{
    uint64_t row = REQUEST(attachment, threads);
    arreach (thread, attachment->tracee.threads) {
        struct attach_thread chosen;
        if (!address_space_read(&attachment->tracee.space, row, &chosen, sizeof chosen))
            return false;
        stopped_bind_stub_state(&thread->registers, chosen.stub_state);
        if (!tracee_commit(thread))
            return false;
        row += sizeof chosen;
    }
    return true;
}

/* The program has run unmeasured since its agent said hello. */
static void start_clocks(struct attachment *attachment, struct process_reader *reader)
{
    struct reader_context *context = &attachment->processes->context;
    reader->interval.origin_ns = context->origin_ns = clock_now_ns();
    reader->seen.cpu_ns = reader->cpu_before_ns = clock_ns(reader->cpu_clock);
    struct process *process = process_reader_row(context, reader);
    process->end_ns = process->start_ns = reader->interval_start_ns = 0;
}

static bool activate(struct attachment *attachment, struct error *err)
{
    if (!stop(attachment, true, err) ||
        take_step(attachment, STEP_CHOOSE_STUB_STATES, err) != OUTCOME_DONE)
        return false;
    if (!bind_stub_states(attachment) || !reader_of(attachment))
        return error_set(err, "it ended, or became another program");
    if (take_step(attachment, STEP_ACTIVATE, err) != OUTCOME_DONE) {
        if (!attachment->tracee.failure)
            take_step(attachment, STEP_LEAVE, &(struct error){0});
        return false;
    }
    start_clocks(attachment, reader_of(attachment));
    note_thread_in_c(attachment, "attached");
    return true;
}

static bool join(struct attachment *attachment, struct error *err)
{
    const struct plan_runtime *runtime = &attachment->search.plan->runtime;
    if (runtime->is_stripped && runtime_layouts[runtime->layout].has_domains)
        return error_set(err, "it is OCaml 5, statically linked and stripped, so the domains of "
                              "its threads cannot be told; start it under gcblame instead");
    if (attachment->processes->settings.wants_lines)
        plan_plugins(attachment);
    enum step_outcome outcome = prepare(attachment, err);
    if (outcome == OUTCOME_LEFT_OVER && leave(attachment, err))
        outcome = prepare(attachment, err);
    return outcome == OUTCOME_DONE && activate(attachment, err);
}

bool attach_join(struct processes *processes, struct listener *listener, pid_t pid,
                 struct error *err)
{
    struct error cause;
    bool ok = obstacles_check(pid, &cause);
    if (ok) {
        struct attachment attachment = {
            .processes = processes, .listener = listener, .is_joining = true};
        ok = begin_attachment(&attachment, pid, &cause) && join(&attachment, &cause);
        const struct address_space *space = &attachment.tracee.space;
        if (!ok && space->memory >= 0 && !address_space_exists(space))
            error_set(&cause, "it ended, or became another program");
        end_attachment(&attachment);
    }
    return ok || error_set(err, "cannot attach to %d: %.900s", pid, cause.message);
}

bool attach_at_start(struct processes *processes, struct listener *listener, pid_t pid,
                     struct error *err)
{
    if (!traced_start_await_exec(pid))
        return error_set(err, "it could not be started");
    struct attachment attachment = {
        .processes = processes, .listener = listener, .is_joining = true};
    struct tracee *tracee = &attachment.tracee;
    bool ok = begin_attachment(&attachment, pid, err);
    const char *start = ok && attachment.search.plan->runtime.is_stripped
                            ? runtime_symbol_name(SYMBOL_START_PROGRAM, 0)
                            : "main";
    uint64_t main =
        ok ? loaded_file_find(address_space_file_with(&tracee->space, start), start) : 0;
    ok = ok && ((main && traced_start_run_to(tracee, main)) ||
                error_set(err, "its main function was not found, or never reached"));
    attachment.point.borrowable = tracee->threads;
    ok = ok && provide_agent(&attachment, err) &&
         take_step(&attachment, STEP_START, err) == OUTCOME_DONE;
    if (!tracee->threads)
        traced_start_let_go(pid);
    end_attachment(&attachment);
    return ok;
}

static void leave_process(struct processes *processes, struct listener *listener,
                          struct process_reader *reader)
{
    pid_t pid = reader->pid;
    struct attachment attachment = {.processes = processes, .listener = listener};
    struct error err;
    bool is_there = begin_attachment(&attachment, pid, &err) && attachment.entry;
    bool has_failed = is_there && !leave(&attachment, &err) && attachment.tracee.failure != ESRCH;
    if (has_failed && sandbox_is_stricter(pid) && (reader = processes_find(processes, pid))) {
        process_reader_dismiss(reader);
        error_set(&err, "it has installed a seccomp filter, which might kill it for that");
    }
    if (has_failed)
        profile_add_gap(profile_of(&attachment),
                        "gcblame could not restore the code of process %d, whose agent will stand "
                        "down by itself: %s.",
                        pid, err.message);
    end_attachment(&attachment);
    if ((reader = processes_find(processes, pid)))
        processes_end(processes, reader);
}

void attach_leave_all(struct processes *processes, struct listener *listener)
{
    /* Parents come first, so the list stops growing. */
    while (arrlen(processes->readers) > 0)
        leave_process(processes, listener, processes->readers[0]);
}
