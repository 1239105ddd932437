#include "agent/host/host.h"

#include "agent/host/sandbox.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* glibc's pthread_atfork is a static function that calls this. */
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *object);

/* Before glibc 2.34 the last two are in libpthread, which a program without threads lacks. */
#pragma weak __register_atfork
#pragma weak pthread_atfork
#pragma weak pthread_key_create
#pragma weak pthread_setspecific

static pthread_key_t ending_key;
static bool has_ending_key;

void host_settle(void)
{
}

void *host_variable_of_thread(char *thread, void *address)
{
    return thread + ((char *)address - (char *)__builtin_thread_pointer());
}

/* The C library reads this one without entering the kernel. */
uint64_t host_now_ns(void)
{
    return clock_now_ns();
}

void host_program_path(char *out, size_t size_bytes)
{
    if (system_call(SYS_readlinkat, AT_FDCWD, HOST_EXECUTABLE, out, size_bytes - 1) < 0)
        strncpy(out, program_invocation_name, size_bytes - 1);
}

int host_signal_action(int number, const struct sigaction *action, struct sigaction *former)
{
    if (!sandbox_allows(SYS_rt_sigaction, (long[6]){number, (long)action, (long)former, 8}))
        return -1;
    int saved_errno = errno;
    int result = sigaction(number, action, former);
    errno = saved_errno;
    return result;
}

const char *host_variable(const char *name)
{
    return getenv(name);
}

void host_fill_signal_set(sigset_t *set)
{
    sigfillset(set);
}

bool host_on_fork(void (*before)(void), void (*in_child)(void))
{
    return __register_atfork ? __register_atfork(before, NULL, in_child, NULL) == 0
                             : pthread_atfork && pthread_atfork(before, NULL, in_child) == 0;
}

bool host_is_static(void)
{
    return false;
}

int host_fork_with(int (*fork)(void))
{
    return fork();
}

void host_exit(void)
{
}

bool host_prepare_thread_ends(void (*function)(void *))
{
    if (!has_ending_key && pthread_key_create)
        has_ending_key = (host_error = pthread_key_create(&ending_key, function)) == 0;
    return has_ending_key || !pthread_key_create;
}

void host_on_thread_end(void *argument)
{
    if (has_ending_key)
        pthread_setspecific(ending_key, argument);
}
