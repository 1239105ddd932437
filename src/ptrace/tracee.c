#include "ptrace/tracee.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/macros.h"
#include "base/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* One thread in an uninterruptible wait must not keep the others stopped. */
static const uint64_t stop_patience_ns = 50 * NS_PER_MS, release_patience_ns = 5 * NS_PER_S;
/* Longer than the agent waits for a reply. */
static const uint64_t remote_patience_ns = 15 * NS_PER_S;

enum { MAX_SLACK_BYTES = 2048 };

#define SIGNAL_BIT(number) (1ULL << ((number)-1))
#define FAULTS                                                                                     \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

/* A thread in setuid holds a lock that dlopen needs until every other has taken this signal. */
enum { GLIBC_SIGSETXID = 33 };

/* No program has this mask, so it also tells a thread that is in a remote call. */
static const uint64_t remote_mask =
    ~(FAULTS | SIGNAL_BIT(GLIBC_SIGSETXID) | SIGNAL_BIT(REMOTE_DONE_SIGNAL) | SIGNAL_BIT(SIGKILL) |
      SIGNAL_BIT(SIGSTOP));

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
}

static bool fail(struct tracee *tracee, int cause)
{
    tracee->failure = address_space_exists(&tracee->space) ? cause : ESRCH;
    return false;
}

/* A program that gcblame started: its status is for the recorder to collect. */
static bool is_own_child(pid_t id)
{
    return procfs_status_number(id, "Tgid") == id && procfs_status_number(id, "PPid") == getpid();
}

/* Returns the status of a stop, or 0. A stop is left unconsumed: if gcblame dies, the kernel then
 * still delivers the signal. */
static int look_at(struct traced_thread *thread)
{
    siginfo_t info = {0};
    int options = WEXITED | WSTOPPED | WNOHANG | __WALL;
    bool is_known = thread->id && waitid(P_PID, (id_t)thread->id, &info, options | WNOWAIT) == 0;
    if (is_known && (!info.si_pid || info.si_code == CLD_TRAPPED))
        return info.si_status;
    if (is_known && !is_own_child(thread->id))
        waitid(P_PID, (id_t)thread->id, &info, options); /* which passes it on to its parent */
    thread->id = 0;
    return 0;
}

static bool is_signal_stop(int status)
{
    return status >> 8 != PTRACE_EVENT_STOP;
}

static void resume(const struct traced_thread *thread, int signal_number)
{
    ptrace(PTRACE_CONT, thread->id, NULL, (long)signal_number);
}

static void interrupt(struct traced_thread *thread)
{
    stopped_prepare(thread->id, &thread->registers);
    ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL);
}

static bool let_go(const struct traced_thread *thread)
{
    long passed = thread->was_diverted ? stopped_return_to_wait(thread->id, &thread->registers) : 0;
    return ptrace(PTRACE_DETACH, thread->id, NULL, passed) == 0;
}

bool tracee_commit(const struct traced_thread *thread)
{
    return stopped_write_registers(thread->id, &thread->registers);
}

static bool set_mask(const struct traced_thread *thread, uint64_t mask)
{
    return ptrace(PTRACE_SETSIGMASK, thread->id, sizeof mask, &mask) == 0;
}

/* The stop can come between a fault and its signal, as when OCaml 4 overflows its stack. */
static bool has_pending_fault(const struct traced_thread *thread)
{
    siginfo_t pending[8];
    long count = ptrace(PTRACE_PEEKSIGINFO, thread->id,
                        &(struct __ptrace_peeksiginfo_args){.nr = COUNT_OF(pending)}, pending);
    for (long i = 0; i < count; i++)
        if (SIGNAL_BIT(pending[i].si_signo) & FAULTS & ~thread->signal_mask)
            return true;
    return false;
}

static void note_stop(struct traced_thread *thread, int status)
{
    if (!stopped_read_registers(thread->id, &thread->registers) ||
        ptrace(PTRACE_GETSIGMASK, thread->id, sizeof thread->signal_mask, &thread->signal_mask))
        return;
    if (stopped_hide_interruption(thread->id, &thread->registers, is_signal_stop(status)))
        thread->was_diverted = tracee_commit(thread);
    if (is_signal_stop(status)) {
        ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL);
        resume(thread, status);
    } else if (has_pending_fault(thread)) {
        resume(thread, 0); /* it stops again at once, with that signal */
    } else {
        thread->is_stopped = true;
    }
}

/* Returns how many threads are traced but not stopped. */
static size_t look_at_all(struct tracee *tracee)
{
    size_t running = 0;
    arreach (thread, tracee->threads) {
        int status = look_at(thread);
        if (status && !thread->is_stopped)
            note_stop(thread, status);
        running += thread->id && !thread->is_stopped;
    }
    return running;
}

/* ptrace refuses a thread that is ending with the same error as one that is forbidden. */
static bool has_ended(pid_t pid, pid_t id)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/exe", pid, id);
    return readlink(path, &(char){0}, 1) < 0 && (errno == ENOENT || errno == ESRCH);
}

/* The kernel lists threads in the same order each time, so the search goes on from `*position`. */
static bool is_traced(const struct tracee *tracee, size_t count, size_t *position, pid_t id)
{
    for (size_t tried = 0; tried < count; tried++, ++*position)
        if (tracee->threads[*position % count].id == id)
            return true;
    return false;
}

/* Returns how many threads were new, or -1. */
static int interrupt_new_threads(struct tracee *tracee)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", tracee->space.pid);
    DIR *tasks = opendir(path);
    int count = tasks ? 0 : -1, cause = errno;
    size_t known = arrlenu(tracee->threads), position = 0;
    for (struct dirent *entry; count >= 0 && (entry = readdir(tasks));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!id || is_traced(tracee, known, &position, id))
            continue;
        if (ptrace(PTRACE_SEIZE, id, NULL, NULL) == 0) {
            arrput(tracee->threads, (struct traced_thread){.id = id});
            interrupt(&arrlast(tracee->threads));
            count++;
        } else if (cause = errno, !has_ended(tracee->space.pid, id)) {
            count = -1;
        }
    }
    if (tasks)
        closedir(tasks);
    errno = cause;
    return count;
}

static void drop_ended(struct tracee *tracee)
{
    ptrdiff_t kept = 0;
    arreach (thread, tracee->threads)
        if (thread->id)
            tracee->threads[kept++] = *thread;
    if (tracee->threads)
        arrsetlen(tracee->threads, (size_t)kept);
}

bool tracee_stop(struct tracee *tracee)
{
    /* Only a list that is read while all known threads are stopped is whole. */
    for (int added = address_space_exists(&tracee->space); added;) {
        uint64_t deadline_ns = clock_now_ns() + stop_patience_ns;
        while (look_at_all(tracee)) {
            if (clock_now_ns() > deadline_ns)
                return fail(tracee, ETIMEDOUT);
            pause_briefly();
        }
        if ((added = interrupt_new_threads(tracee)) < 0)
            return fail(tracee, errno);
    }
    drop_ended(tracee);
    return (arrlen(tracee->threads) && address_space_exists(&tracee->space)) || fail(tracee, ESRCH);
}

bool tracee_nudge(struct tracee *tracee)
{
    arreach (thread, tracee->threads) {
        if (thread->is_unfit) {
            thread->is_stopped = false;
            resume(thread, 0);
        }
    }
    pause_briefly();
    arreach (thread, tracee->threads)
        if (thread->is_unfit)
            interrupt(thread);
    return tracee_stop(tracee);
}

/* A thread can only be released while it is stopped. One that never stops goes free when gcblame
 * exits. */
void tracee_release(struct tracee *tracee, const struct traced_thread *kept)
{
    uint64_t deadline_ns = clock_now_ns() + release_patience_ns;
    for (bool is_done = false; !is_done && clock_now_ns() < deadline_ns;) {
        is_done = true;
        arreach (thread, tracee->threads) {
            if (thread == kept || !thread->id)
                continue;
            if (thread->is_stopped && let_go(thread))
                thread->id = 0;
            else
                is_done = thread->is_stopped = false;
        }
        if (!is_done && look_at_all(tracee))
            pause_briefly();
    }
    if (!kept)
        arrfree(tracee->threads);
}

/* The borrowed thread is saved first, and then the code. */
static struct remote_place place_of(const struct tracee *tracee)
{
    return (struct remote_place){tracee->slack + sizeof(struct saved_thread), tracee->slack};
}

size_t tracee_slack_bytes(void)
{
    size_t code_bytes;
    remote_code(&code_bytes);
    return sizeof(struct saved_thread) + code_bytes;
}

bool tracee_is_in_remote_call(const struct tracee *tracee, const struct traced_thread *thread)
{
    return thread->signal_mask == remote_mask ||
           stopped_pc(&thread->registers) - tracee->slack < tracee_slack_bytes();
}

static bool write_saved_thread(const struct tracee *tracee, const struct traced_thread *thread,
                               uint64_t address)
{
    struct saved_thread saved =
        remote_save_thread(&thread->registers, thread->signal_mask, !thread->is_in_ocaml);
    return address_space_write(&tracee->space, address, &saved, sizeof saved);
}

static bool park_others(struct tracee *tracee, const struct traced_thread *borrowed,
                        const struct remote_call *call)
{
    const uint32_t yes = 1;
    if (!address_space_write(&tracee->space, call->is_holding, &yes, sizeof yes))
        return false;
    struct remote_place place = {place_of(tracee).code, call->parking};
    arreach (thread, tracee->threads) {
        struct traced_thread parked = *thread;
        remote_begin_parking(&parked.registers, place, call->is_holding);
        if (thread != borrowed &&
            !(write_saved_thread(tracee, thread, place.saved_thread) && tracee_commit(&parked)))
            return false;
        place.saved_thread += sizeof(struct saved_thread);
    }
    return address_space_write(&tracee->space, call->are_all_parked, &yes, sizeof yes);
}

/* Leaves the thread stopped, unless it has ended or the time is up. */
static bool await_remote_call(struct tracee *tracee, struct traced_thread *thread, uint64_t *result)
{
    bool owes_signal = false, is_done = false;
    uint64_t deadline_ns = clock_now_ns() + remote_patience_ns;
    resume(thread, 0);
    thread->is_stopped = false;
    while (thread->id && !thread->is_stopped && clock_now_ns() < deadline_ns) {
        int status = look_at(thread);
        struct thread_registers registers;
        if (!status || !stopped_read_registers(thread->id, &registers)) {
            /* The main thread's end is not reported before the others have been reaped. */
            if (!address_space_exists(&tracee->space))
                break;
            tracee->serve(tracee->context);
            pause_briefly();
            continue;
        }
        unsigned long child;
        if (status >> 8 == PTRACE_EVENT_CLONE) {
            tracee->child = ptrace(PTRACE_GETEVENTMSG, thread->id, NULL, &child) ? 0 : (pid_t)child;
            resume(thread, 0);
            continue;
        }
        siginfo_t info = {0};
        ptrace(PTRACE_GETSIGINFO, thread->id, NULL, &info);
        int number = is_signal_stop(status) ? status : 0;
        is_done = number == REMOTE_DONE_SIGNAL &&
                  remote_is_done(&registers, place_of(tracee).code, result);
        thread->is_stopped = is_done || (number && SIGNAL_BIT(number) & FAULTS && info.si_code > 0);
        bool is_cpu_sample = info.si_code == SI_TIMER || info.si_code == POLL_IN;
        owes_signal |= number == REMOTE_DONE_SIGNAL && !is_done && !is_cpu_sample;
        if (!thread->is_stopped)
            resume(thread, number == REMOTE_DONE_SIGNAL ? 0 : number);
    }
    if (thread->is_stopped) /* consuming the stop discards its signal */
        waitid(P_PID, (id_t)thread->id, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
    if (owes_signal && thread->is_stopped)
        kill(tracee->space.pid, REMOTE_DONE_SIGNAL);
    return is_done || fail(tracee, thread->is_stopped ? EFAULT : ETIMEDOUT);
}

static bool run_remote_call(struct tracee *tracee, struct traced_thread *thread,
                            const struct traced_thread *sent, const struct remote_call *call,
                            uint64_t *result)
{
    const struct address_space *space = &tracee->space;
    uint8_t found[MAX_SLACK_BYTES];
    size_t code_bytes;
    const uint8_t *code = remote_code(&code_bytes);
    if (!address_space_read(space, tracee->slack, found, tracee_slack_bytes()) ||
        !address_space_write(space, place_of(tracee).code, code, code_bytes) ||
        !write_saved_thread(tracee, thread, tracee->slack))
        return fail(tracee, errno);

    bool parks = call && call->parking;
    thread->was_diverted = true;
    bool ok = (tracee_commit(sent) && set_mask(thread, remote_mask) &&
               (!parks || park_others(tracee, thread, call))) ||
              fail(tracee, errno);
    ok = ok && await_remote_call(tracee, thread, result);
    if (!thread->is_stopped)
        return false; /* every thread finds its own way back */
    set_mask(thread, thread->signal_mask);
    arreach (each, tracee->threads)
        if (each == thread || parks)
            tracee_commit(each);
    address_space_write(space, tracee->slack, found, tracee_slack_bytes());
    if (ok)
        tracee->failure = 0;
    return ok;
}

bool tracee_system_call(struct tracee *tracee, struct traced_thread *thread, long number,
                        const uint64_t arguments[6], uint64_t *result)
{
    struct traced_thread sent = *thread;
    remote_begin_system_call(&sent.registers, place_of(tracee), number, arguments);
    return run_remote_call(tracee, thread, &sent, NULL, result);
}

bool tracee_fork(struct tracee *tracee, struct traced_thread *thread, bool is_orphan,
                 uint64_t *result)
{
    struct traced_thread sent = *thread;
    remote_begin_fork(&sent.registers, place_of(tracee), is_orphan);
    tracee->child = 0;
    if (ptrace(PTRACE_SETOPTIONS, thread->id, NULL, (long)PTRACE_O_TRACECLONE))
        return fail(tracee, errno);
    return run_remote_call(tracee, thread, &sent, NULL, result);
}

bool tracee_call(struct tracee *tracee, struct traced_thread *thread,
                 const struct remote_call *call, uint64_t *result)
{
    struct traced_thread sent = *thread;
    remote_begin_call(&sent.registers, place_of(tracee), call->stack_end, call->function,
                      call->arguments);
    return run_remote_call(tracee, thread, &sent, call, result);
}
