#include "agent/cpu/timers.h"

#include "agent/cpu/sample.h"
#include "agent/patch/wrapper.h"
#include "agent/session/link.h"
#include "agent/session/random.h"

#include <fcntl.h>
#include <signal.h>
#include <time.h>

/* The handler needs about 1.5 KB. */
enum { HANDLER_STACK_BYTES = 2048 };

/* The calling thread's CPUCLOCK_PROF (linux/posix-timers.h), which only advances at the ticks that
 * find it running. A timer on the exact clock also fires at ticks, so the time of short bursts that
 * they miss would go to whatever ran next. */
enum { THREAD_TICK_CLOCK = -4 };

static atomic_bool is_sampling;
static struct sigaction former_action;

static uint64_t period_ns(void)
{
    return NS_PER_S / session_settings()->cpu.hz;
}

/* 0 for a signal that is not this thread's sample. */
static uint64_t weight_of(struct watched_thread *thread, const siginfo_t *info)
{
    if (info->si_code == SI_TIMER)
        return info->si_value.sival_ptr == thread ? period_ns() * (1U + (unsigned)info->si_overrun)
                                                  : 0;
    struct event_value now;
    if (info->si_code != POLL_IN || !perf_counter_read(&thread->driver, &now))
        return 0;
    uint64_t weight = now.count - thread->driver_count;
    thread->driver_count = now.count;
    /* A clock goes on counting in the kernel, where it takes no samples. */
    const struct event_kind *kind = &session_settings()->cpu.driver;
    bool is_clock = kind->type == PERF_TYPE_SOFTWARE && kind->config <= PERF_COUNT_SW_TASK_CLOCK;
    return is_clock ? period_ns() : weight;
}

static void on_signal(int number, siginfo_t *info, void *interrupted)
{
    (void)number;
    const ucontext_t *context = interrupted;
    struct watched_thread *thread = threads_current();
    if (!thread || !thread->workspace || !is_sampling)
        return;
    /* The program may have put a small stack of its own in the place of ours. */
    uintptr_t room_bytes = (uintptr_t)context - (uintptr_t)context->uc_stack.ss_sp;
    uint64_t weight = room_bytes < HANDLER_STACK_BYTES ? 0 : weight_of(thread, info);
    if (weight)
        cpu_sample_take(thread, context, weight);
    else if (room_bytes < HANDLER_STACK_BYTES)
        thread->domain->shared->cpu.lost_samples++;
}

static bool owns_signal(void)
{
    struct sigaction action;
    return host_signal_action(SIGURG, NULL, &action) == 0 && action.sa_sigaction == on_signal;
}

void timers_start(void)
{
    if (host_signal_action(SIGURG, NULL, &former_action))
        return;
    if (former_action.sa_handler != SIG_DFL && former_action.sa_handler != SIG_IGN) {
        link_report_note("it has no CPU samples, because it handles SIGURG itself");
        return;
    }
    /* A fiber has no room for a signal's frame, and neither has a stack about to overflow. */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    /* OCaml 4.11 may run OCaml code, and raise, from a handler: not on top of this one. The stack
     * of 4.14 has no room for another signal. Otherwise nothing is blocked, which would send the
     * program's own signals to another thread. */
    if (this_runtime()->symbols[SYMBOL_RUNS_HANDLERS_AT_ONCE] ||
        this_runtime()->symbols[SYMBOL_FREE_SIGNAL_STACK])
        host_fill_signal_set(&action.sa_mask);
    is_sampling = host_signal_action(SIGURG, &action, NULL) == 0;
}

static void stop_thread(struct watched_thread *thread)
{
    int timer = atomic_exchange(&thread->timer, 0);
    if (timer)
        system_call(SYS_timer_delete, timer - 1);
    perf_counter_close(&thread->driver);
}

void timers_stop(void)
{
    if (!atomic_exchange(&is_sampling, false))
        return;
    for (struct watched_thread *thread = NULL; (thread = threads_after(thread));)
        stop_thread(thread);
    if (owns_signal())
        host_signal_action(SIGURG, &former_action, NULL); /* which discards any that are pending */
}

static struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

/* The first period is cut short at random, or a short thread would never be seen. */
static bool start_timer(struct watched_thread *thread)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SIGURG,
                             .sigev_value.sival_ptr = thread,
                             ._sigev_un._tid = (pid_t)system_call(SYS_gettid)};
    int timer;
    if (system_call(SYS_timer_create, THREAD_TICK_CLOCK, &event, &timer))
        return false;
    thread->timer = timer + 1;
    struct itimerspec times = {timespec_of(period_ns()),
                               timespec_of(1 + random_seed() % period_ns())};
    return system_call(SYS_timer_settime, timer, 0, &times, NULL) == 0;
}

/* The event leaves out the kernel, where its signal would interrupt a system call. */
static bool start_driver(struct watched_thread *thread)
{
    thread->driver_count = 0;
    if (!perf_counter_open(&thread->driver, event_attributes_of_driver(&session_settings()->cpu)))
        return false;
    int descriptor = thread->driver.descriptor;
    return system_call(SYS_fcntl, descriptor, F_SETOWN_EX,
                       &(struct f_owner_ex){F_OWNER_TID, (pid_t)system_call(SYS_gettid)}) == 0 &&
           system_call(SYS_fcntl, descriptor, F_SETSIG, SIGURG) == 0 &&
           system_call(SYS_fcntl, descriptor, F_SETFL, O_ASYNC) == 0;
}

static bool prepare_workspace(struct watched_thread *thread)
{
    if (!thread->workspace) {
        if (!(thread->workspace = host_map_zeroed(sizeof *thread->workspace)))
            return false;
    } else { /* its frame ids may be an earlier recorder's */
        memset(thread->workspace->unwinder.cache, 0, sizeof thread->workspace->unwinder.cache);
    }
    struct cpu_workspace *workspace = thread->workspace;
    workspace->announced_to = NULL;
    /* The runtime's own may be 8 KB, which is tight for one signal on top of another. But 4.14.0
     * frees whichever stack it finds installed, and only handles SIGSEGV there. */
    stack_t ours = {.ss_sp = workspace->signal_stack, .ss_size = sizeof workspace->signal_stack};
    stack_t installed;
    return this_runtime()->symbols[SYMBOL_FREE_SIGNAL_STACK] ||
           (system_call(SYS_sigaltstack, NULL, &installed) == 0 &&
            (installed.ss_size >= ours.ss_size || system_call(SYS_sigaltstack, &ours, NULL) == 0));
}

static bool is_blocked(int signal_number)
{
    uint64_t signals = 0;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &signals, sizeof signals);
    return signals >> (signal_number - 1) & 1;
}

/* It collects for a domain that is waiting, with every signal blocked, and runs no other code. */
static void unblock_in_backup_thread(void)
{
    uint64_t signals = 1ULL << (SIGURG - 1);
    if (is_blocked(SIGSEGV))
        system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &signals, NULL, sizeof signals);
}

/* A signal left pending would show in sigpending, and end a sigsuspend. */
static void follow_signal_mask(struct watched_thread *thread)
{
    bool was_held = thread->is_held;
    thread->is_held = is_blocked(SIGURG);
    bool is_running = !thread->is_held;
    if (was_held && is_running) {
        is_running = prepare_workspace(thread) &&
                     (session_settings()->cpu.is_event_driven ? start_driver : start_timer)(thread);
        if (!is_running)
            link_send_error(MESSAGE_NOTE, "a thread has no CPU samples");
    }
    if (!is_running || !is_sampling)
        stop_thread(thread);
}

void timers_adopt_thread(struct watched_thread *thread, bool is_collecting)
{
    if (!is_sampling)
        return;
    if (is_collecting && this_runtime()->layout.has_backup_threads)
        unblock_in_backup_thread();
    thread->is_held = true;
    follow_signal_mask(thread);
}

void timers_release_thread(struct watched_thread *thread)
{
    stop_thread(thread);
    stack_t installed;
    if (thread->workspace && system_call(SYS_sigaltstack, NULL, &installed) == 0 &&
        installed.ss_sp == thread->workspace->signal_stack &&
        system_call(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
        thread->workspace = NULL; /* a handler is running on it, so no other thread may */
}

static void yield_signal(void)
{
    if (is_sampling)
        link_report_note("its CPU samples end where it began to handle SIGURG itself");
    timers_stop();
}

void timers_check_signal(void)
{
    static THREAD_LOCAL uint64_t checked_ns;
    const uint64_t check_period_ns = 10 * NS_PER_MS;
    uint64_t now_ns = host_now_ns();
    if (!is_sampling || now_ns - checked_ns < check_period_ns)
        return;
    checked_ns = now_ns;
    if (!owns_signal())
        yield_signal();
}

WRAPPER(install_signal_handler)
{
    intptr_t number = (intptr_t)arg1 >> 1;
    if (number == RUNTIME_SIGURG || number == SIGURG) {
        yield_signal();
    }
    return CALL_ORIGINAL(SYMBOL_INSTALL_SIGNAL_HANDLER);
}

static struct returned change_mask(enum runtime_symbol symbol, WRAPPER_PARAMETERS)
{
    struct returned result = CALL_ORIGINAL(symbol);
    struct watched_thread *thread = threads_current();
    if (thread && is_sampling)
        follow_signal_mask(thread);
    return result;
}

WRAPPER_USING(unix_sigprocmask, change_mask, SYMBOL_UNIX_SIGPROCMASK)
WRAPPER_USING(thread_sigmask, change_mask, SYMBOL_THREAD_SIGMASK)

void wrappers_for_cpu(void *table[SYMBOL_WRAPPED_COUNT])
{
    table[SYMBOL_INSTALL_SIGNAL_HANDLER] = install_signal_handler;
    table[SYMBOL_UNIX_SIGPROCMASK] = unix_sigprocmask;
    table[SYMBOL_THREAD_SIGMASK] = thread_sigmask;
}
