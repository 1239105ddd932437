#include "record/attach.h"

#include "base/clock.h"
#include "base/containers.h"
#include "record/agent_path.h"
#include "record/injection.h"
#include "record/obstacles.h"
#include "record/recorder.h"
#include "record/safe_point.h"
#include "runtime/symbols.h"
#include "wire/mailbox.h"
#include "x86_64/stopped.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

static_assert(sizeof(struct way_back) == MAILBOX_PARKING_BYTES, "a parked thread's fits");

struct visit {
    struct processes *processes;
    struct listener *listener;
    struct tracee tracee;
    struct safe_point_search search;
    struct safe_point point;
    char *agent_path;
    uint64_t mailbox, entry;        /* 0 until the agent is loaded */
    struct mailbox_plugin *plugins; /* stb_ds array */
    sigset_t signal_mask;
};

#define MAILBOX(visit, field) ((visit)->mailbox + offsetof(struct mailbox, field))

static struct profile *profile_of(const struct visit *visit)
{
    return visit->processes->context.builder.profile;
}

static struct image *image_of(const struct visit *visit)
{
    return processes_find(visit->processes, visit->tracee.space.pid);
}

static void serve(void *context)
{
    struct visit *visit = context;
    listener_serve(visit->listener, processes_handle, visit->processes);
}

static bool explain_failure(const struct visit *visit, struct error *err)
{
    switch (visit->tracee.failure) {
    case ESRCH:
        return error_set(err, "it ended, or became another program");
    case EBUSY:
        return error_set(err, "it stayed inside C code or a collection for 5 seconds; try again");
    case ETIMEDOUT:
        return error_set(err, "one of its threads is stuck in the kernel or on a lock; try again");
    case EFAULT:
        return error_set(err, "gcblame's agent faulted, and its thread was put back as it was");
    default:
        return obstacles_explain_refusal(visit->tracee.space.pid, visit->tracee.failure, err);
    }
}

static bool explain_no_runtime(const struct address_space *space, struct error *err)
{
    bool is_dynamic = false;
    arreach (mapped, space->files)
        is_dynamic |= mapped->file.is_dynamic;
    if (!is_dynamic && arrlen(space->files))
        return error_set(err, "it is statically linked; link it dynamically");
    return error_set(err, "it is " RECORDER_NOT_OCAML ", or does not export the runtime's symbols. "
                          "If it is a wrapper, give the pid of the program that it started");
}

/* Files are planned first, so that the program need not wait for that while it is stopped. */
static bool plan_runtime(struct visit *visit, struct error *err)
{
    struct address_space *space = &visit->tracee.space;
    struct binaries *binaries = &visit->processes->binaries;
    bool wants_lines = visit->processes->settings.wants_lines;
    struct loaded_file *holder = address_space_file_with(space, RUNTIME_ANY_MARKER);
    if (!holder)
        return explain_no_runtime(space, err);
    const struct binary *runtime = binaries_get(binaries, holder->descriptor, NULL, wants_lines);
    if (!runtime || runtime->refusal)
        return error_set(err, "%s", runtime ? runtime->refusal : "it has too many plugins");
    visit->search = (struct safe_point_search){&visit->tracee, runtime->plan, holder->bias, false};
    elf_file_function_at(&holder->file, 0); /* which sorts its symbols */
    return true;
}

static void plan_plugins(struct visit *visit)
{
    const struct runtime_layout *layout = &runtime_layouts[visit->search.plan->runtime.layout];
    arreach (mapped, visit->tracee.space.files) {
        if (!loaded_file_find(mapped, RUNTIME_PLUGIN_MARKER))
            continue;
        struct mailbox_plugin plugin = {.address = mapped->start};
        if (mapped->is_replaced || strlen(mapped->path) >= sizeof plugin.path ||
            arrlen(visit->plugins) == MAILBOX_MAX_PLUGINS) {
            profile_add_gap(profile_of(visit),
                            "The words of the plugin %s are traced to no line: %s.", mapped->path,
                            mapped->is_replaced ? "its file has been replaced or deleted"
                                                : "it is past a limit of gcblame's");
            continue;
        }
        memcpy(plugin.path, mapped->path, strlen(mapped->path));
        arrput(visit->plugins, plugin);
        binaries_get(&visit->processes->binaries, mapped->descriptor, layout, true);
    }
}

static bool find_agent(struct visit *visit, struct error *err)
{
    struct loaded_file *agent = address_space_agent(&visit->tracee.space);
    visit->mailbox = loaded_file_find(agent, MAILBOX_SYMBOL);
    visit->entry = loaded_file_find(agent, MAILBOX_ENTRY_SYMBOL);
    return !agent || visit->entry ||
           error_set(err,
                     "it holds the agent of another build of gcblame, %s; use that build, or "
                     "restart the program",
                     agent->path);
}

/* Looks, and changes nothing. end_visit applies either way. */
static bool begin_visit(struct visit *visit, pid_t pid, struct error *err)
{
    /* Ctrl-Z must not catch us with the program stopped. */
    sigset_t job_control;
    sigemptyset(&job_control);
    sigaddset(&job_control, SIGTSTP);
    sigprocmask(SIG_BLOCK, &job_control, &visit->signal_mask);

    struct tracee *tracee = &visit->tracee;
    *tracee = (struct tracee){.serve = serve, .context = visit};
    if (!address_space_open(&tracee->space, pid))
        return obstacles_explain_refusal(pid, errno, err);
    if (!(visit->agent_path = agent_path_find(err)))
        return false;
    address_space_survey(&tracee->space, visit->agent_path);
    if (!plan_runtime(visit, err) || !find_agent(visit, err))
        return false;
    tracee->slack = address_space_find_slack(&tracee->space, tracee_slack_bytes());
    return (tracee->slack && errand_suits_this_cpu()) ||
           error_set(err, "%s; start the program under gcblame instead",
                     tracee->slack ? "that needs a CPU with AVX" : "its code has no spare bytes");
}

static void end_visit(struct visit *visit)
{
    tracee_release(&visit->tracee, NULL);
    serve(visit);
    address_space_close(&visit->tracee.space);
    arrfree(visit->plugins);
    free(visit->agent_path);
    sigprocmask(SIG_SETMASK, &visit->signal_mask, NULL);
}

static bool stop(struct visit *visit, bool needs_all_threads, struct error *err)
{
    visit->search.needs_all_threads = needs_all_threads;
    if (!safe_point_reach(&visit->search, &visit->point))
        return explain_failure(visit, err);
    return arrlen(visit->tracee.threads) <= MAILBOX_MAX_THREADS ||
           error_set(err, "it has over the limit of %d threads", MAILBOX_MAX_THREADS);
}

static bool post(struct visit *visit, uint64_t address, const void *bytes, size_t size_bytes)
{
    visit->tracee.failure = ESRCH;
    return address_space_write(&visit->tracee.space, address, bytes, size_bytes);
}

static bool post_threads(struct visit *visit)
{
    struct mailbox_thread *rows = NULL;
    arreach (thread, visit->tracee.threads) {
        struct user_regs_struct *registers = &thread->registers;
        arrput(rows, ((struct mailbox_thread){
                         stopped_thread_pointer(registers),
                         thread->is_in_ocaml ? stopped_allocation_pointer(registers) : 0,
                         *stopped_thread_block(registers)}));
    }
    uint32_t count = (uint32_t)arrlenu(rows);
    bool ok = post(visit, MAILBOX(visit, threads), rows, count * sizeof *rows) &&
              post(visit, MAILBOX(visit, thread_count), &count, sizeof count);
    arrfree(rows);
    return ok;
}

static bool post_plugins(struct visit *visit)
{
    uint32_t count = (uint32_t)arrlenu(visit->plugins);
    return post(visit, MAILBOX(visit, plugins), visit->plugins, count * sizeof *visit->plugins) &&
           post(visit, MAILBOX(visit, plugin_count), &count, sizeof count);
}

static bool explain_outcome(struct visit *visit, enum step_outcome outcome, struct error *err)
{
    if (outcome == OUTCOME_TAKEN)
        return error_set(err, "another gcblame is profiling it; end that one first");
    serve(visit);
    const struct image *image = image_of(visit);
    uint64_t reason = image ? image_process(&visit->processes->context, image)->reason : 0;
    if (outcome == OUTCOME_FAILED && reason)
        return error_set(err, "%s", profile_of(visit)->strings[reason]);
    if (outcome == OUTCOME_FAILED && !image)
        return error_set(err, "its agent could not reach gcblame. It needs three free descriptors, "
                              "and gcblame must run as its user or as root");
    return error_set(err, "its code could not be changed just now; try again");
}

/* Anything but OUTCOME_DONE fills in `err`. */
static enum step_outcome take_step(struct visit *visit, enum step step, struct error *err)
{
    struct remote_call call = {.function = visit->entry,
                               .arguments = {step},
                               .stack_end = MAILBOX(visit, stack) + MAILBOX_STACK_BYTES};
    if (step == STEP_ACTIVATE || step == STEP_LEAVE) {
        call.is_holding = MAILBOX(visit, is_holding);
        call.are_all_parked = MAILBOX(visit, are_all_parked);
        call.parking = MAILBOX(visit, parking);
    }
    const struct recorder_key *key = &visit->listener->key;
    uint64_t result;
    if (!post(visit, MAILBOX(visit, recorder), key, sizeof *key) ||
        !(step == STEP_PREPARE ? post_plugins(visit) : post_threads(visit)) ||
        !tracee_call(&visit->tracee, visit->point.borrowable, &call, &result)) {
        explain_failure(visit, err);
        return OUTCOME_FAILED;
    }
    enum step_outcome outcome = (uint32_t)result;
    if (outcome != OUTCOME_DONE)
        explain_outcome(visit, outcome, err);
    return outcome;
}

static void note_thread_in_c(const struct visit *visit, const char *verb)
{
    if (visit->point.has_thread_in_c)
        profile_add_gap(profile_of(visit),
                        "A thread was in a long call to C when gcblame %s, so the total of words "
                        "may be off by up to one minor heap.",
                        verb);
}

static bool leave(struct visit *visit, struct error *err)
{
    enum { MOST_TRIES = 200 };
    enum step_outcome outcome = OUTCOME_BAD_MOMENT;
    for (int tries = 0; outcome == OUTCOME_BAD_MOMENT && tries < MOST_TRIES; tries++) {
        outcome = stop(visit, true, err) ? take_step(visit, STEP_LEAVE, err) : OUTCOME_FAILED;
        struct image *image = image_of(visit);
        if (outcome == OUTCOME_DONE && image) {
            image->cpu_ceiling_ns = clock_ns(image->cpu_clock);
            note_thread_in_c(visit, "left");
        }
        tracee_release(&visit->tracee, NULL);
        if (outcome == OUTCOME_BAD_MOMENT)
            nanosleep(&(struct timespec){.tv_nsec = 5 * NS_PER_MS}, NULL);
    }
    return outcome == OUTCOME_DONE;
}

static bool load_agent(struct visit *visit, struct error *err)
{
    struct loaded_file ours;
    if (!injection_load(&visit->tracee, visit->point.borrowable, visit->agent_path, &ours, err))
        return visit->tracee.failure ? explain_failure(visit, err) : false;
    visit->mailbox = loaded_file_find(&ours, MAILBOX_SYMBOL);
    visit->entry = loaded_file_find(&ours, MAILBOX_ENTRY_SYMBOL);
    loaded_file_close(&ours);
    return true;
}

/* The other threads run meanwhile, since they may hold locks that the loader needs. */
static enum step_outcome prepare(struct visit *visit, struct error *err)
{
    enum step_outcome outcome = OUTCOME_FAILED;
    if (stop(visit, false, err)) {
        tracee_release(&visit->tracee, visit->point.borrowable);
        if (visit->entry || load_agent(visit, err))
            outcome = take_step(visit, STEP_PREPARE, err);
    }
    tracee_release(&visit->tracee, NULL);
    return outcome;
}

static bool give_blocks(struct visit *visit)
{
    uint64_t row = MAILBOX(visit, threads);
    arreach (thread, visit->tracee.threads) {
        struct mailbox_thread chosen;
        if (!address_space_read(&visit->tracee.space, row, &chosen, sizeof chosen))
            return false;
        *stopped_thread_block(&thread->registers) = chosen.block;
        if (!tracee_commit(thread))
            return false;
        row += sizeof chosen;
    }
    return true;
}

/* The program has run unmeasured since its agent said hello. */
static void start_clocks(struct visit *visit, struct image *image)
{
    struct image_context *context = &visit->processes->context;
    image->interval.origin_ns = context->origin_ns = clock_now_ns();
    image->seen.cpu_ns = image->cpu_before_ns = clock_ns(image->cpu_clock);
    struct process *process = image_process(context, image);
    process->end_ns = process->start_ns = image->interval_start_ns = 0;
}

static bool activate(struct visit *visit, struct error *err)
{
    if (!stop(visit, true, err) || take_step(visit, STEP_CHOOSE_BLOCKS, err) != OUTCOME_DONE)
        return false;
    if (!give_blocks(visit) || !image_of(visit))
        return error_set(err, "it ended, or became another program");
    if (take_step(visit, STEP_ACTIVATE, err) != OUTCOME_DONE) {
        if (!visit->tracee.failure)
            take_step(visit, STEP_LEAVE, &(struct error){0});
        return false;
    }
    start_clocks(visit, image_of(visit));
    note_thread_in_c(visit, "attached");
    return true;
}

static bool join(struct visit *visit, struct error *err)
{
    if (!visit->entry && !injection_check(&visit->tracee.space, visit->agent_path, err))
        return false;
    if (visit->processes->settings.wants_lines)
        plan_plugins(visit);
    enum step_outcome outcome = prepare(visit, err);
    if (outcome == OUTCOME_LEFT_OVER && leave(visit, err))
        outcome = prepare(visit, err);
    return outcome == OUTCOME_DONE && activate(visit, err);
}

bool attach_join(struct processes *processes, struct listener *listener, pid_t pid,
                 struct error *err)
{
    struct error cause;
    bool ok = obstacles_check(pid, &cause);
    if (ok) {
        struct visit visit = {.processes = processes, .listener = listener};
        ok = begin_visit(&visit, pid, &cause) && join(&visit, &cause);
        end_visit(&visit);
    }
    return ok || error_set(err, "cannot attach to %d: %.900s", pid, cause.message);
}

static void leave_image(struct processes *processes, struct listener *listener, struct image *image)
{
    pid_t pid = image->pid;
    struct visit visit = {.processes = processes, .listener = listener};
    struct error err;
    bool is_there = begin_visit(&visit, pid, &err) && visit.entry;
    if (is_there && !leave(&visit, &err) && visit.tracee.failure != ESRCH)
        profile_add_gap(profile_of(&visit),
                        "gcblame could not restore the code of process %d, whose agent will stand "
                        "down by itself: %s.",
                        pid, err.message);
    end_visit(&visit);
    if ((image = processes_find(processes, pid)))
        processes_end(processes, image);
}

void attach_leave_all(struct processes *processes, struct listener *listener)
{
    /* Parents come first, so the list stops growing. */
    while (arrlen(processes->images) > 0)
        leave_image(processes, listener, processes->images[0]);
}
