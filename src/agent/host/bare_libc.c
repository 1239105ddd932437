#include "agent/host/bare.h"
#include "arch/stubs.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>

#define TOLD(function, result, ...) ((result(*)(__VA_ARGS__))gcblame_surroundings.function)

static void (*before_fork)(void), (*after_fork_in_child)(void);
static unsigned ending_key;
static bool has_ending_key;

uint64_t host_now_ns(void)
{
    struct timespec now;
    if (gcblame_surroundings.clock_gettime)
        TOLD(clock_gettime, int, clockid_t, void *)(CLOCK_MONOTONIC, &now);
    else
        system_call(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

/* Without /proc it stays empty, and the recorder looks it up. */
void host_program_path(char *out, size_t size_bytes)
{
    system_call(SYS_readlinkat, AT_FDCWD, HOST_EXECUTABLE, out, size_bytes - 1);
}

int host_signal_action(int number, const struct sigaction *action, struct sigaction *former)
{
    enum { HAS_RESTORER = 0x04000000 };
    struct {
        void (*handler)(int);
        unsigned long flags;
        signal_restorer *restorer;
        uint64_t mask;
    } wanted = {.restorer = stub_signal_restorer()}, found = {0};
    if (action) {
        wanted.handler = action->sa_handler;
        wanted.flags =
            ((unsigned)action->sa_flags & ~HAS_RESTORER) | (wanted.restorer ? HAS_RESTORER : 0);
        memcpy(&wanted.mask, &action->sa_mask, sizeof wanted.mask);
    }
    long result =
        system_call(SYS_rt_sigaction, number, action ? &wanted : NULL, &found, sizeof found.mask);
    if (former) {
        *former = (struct sigaction){.sa_handler = found.handler, .sa_flags = (int)found.flags};
        memcpy(&former->sa_mask, &found.mask, sizeof found.mask);
    }
    return result ? -1 : 0;
}

const char *host_variable(const char *name)
{
    (void)name;
    return NULL;
}

void host_fill_signal_set(sigset_t *set)
{
    memset(set, 0xff, sizeof *set);
}

static void begin_fork(void)
{
    before_fork();
    bare_set_forking(true);
}

static void end_fork_in_parent(void)
{
    bare_set_forking(false);
}

static void end_fork_in_child(void)
{
    bare_set_forking(false);
    after_fork_in_child();
}

bool host_is_static(void)
{
    return !gcblame_surroundings.register_atfork;
}

int host_fork_with(int (*fork)(void))
{
    begin_fork();
    int child = fork();
    (child ? end_fork_in_parent : end_fork_in_child)();
    return child;
}

void host_exit(void)
{
    bare_run_array(DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
}

bool host_on_fork(void (*before)(void), void (*in_child)(void))
{
    before_fork = before;
    after_fork_in_child = in_child;
    return host_is_static() ||
           (TOLD(cxa_atexit, int, void *, void *, void *)(host_exit, NULL, NULL) == 0 &&
            TOLD(register_atfork, int, void *, void *, void *,
                 void *)(begin_fork, end_fork_in_parent, end_fork_in_child, NULL) == 0);
}

bool host_prepare_thread_ends(void (*function)(void *))
{
    bool has_keys =
        gcblame_surroundings.pthread_key_create && gcblame_surroundings.pthread_setspecific;
    if (!has_ending_key && has_keys)
        has_ending_key = (host_error = TOLD(pthread_key_create, int, unsigned *,
                                            void *)(&ending_key, function)) == 0;
    return has_ending_key || !has_keys;
}

void host_on_thread_end(void *argument)
{
    if (has_ending_key)
        TOLD(pthread_setspecific, int, unsigned, void *)(ending_key, argument);
}
