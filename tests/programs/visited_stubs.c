#include <caml/misc.h>
#include <caml/mlvalues.h>
#include <caml/signals.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Each waits for an hour, and the program counts any return as a failure. */
static void wait_in(const char *call)
{
    struct timespec hour = {3600, 0};
    struct timeval socket_hour = {3600, 0};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR2);
    int ends[2];
    if (strcmp(call, "select") == 0)
        select(0, NULL, NULL, NULL, &socket_hour);
    else if (strcmp(call, "pselect") == 0)
        pselect(0, NULL, NULL, NULL, &hour, &signals);
    else if (strcmp(call, "poll") == 0)
        poll(NULL, 0, 3600 * 1000);
    else if (strcmp(call, "epoll_wait") == 0)
        epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 3600 * 1000);
    else if (strcmp(call, "nanosleep") == 0)
        nanosleep(&hour, NULL);
    else if (strcmp(call, "sigtimedwait") == 0)
        sigtimedwait(&signals, NULL, &hour);
    else if (strcmp(call, "recv") == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
             setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &socket_hour, sizeof socket_hour) == 0)
        recv(ends[0], &(char){0}, 1, 0);
    perror(call);
}

value visited_wait_in(value name)
{
    char call[32];
    snprintf(call, sizeof call, "%s", String_val(name));
    caml_enter_blocking_section();
    wait_in(call);
    caml_leave_blocking_section();
    return Val_false;
}

value visited_spin_in_c(value unit)
{
    caml_enter_blocking_section();
    for (volatile int is_spinning = 1; is_spinning;)
        continue;
    return unit;
}

static caml_timing_hook next_hook;
static long hook_calls;

static void count_collection(void)
{
    hook_calls++;
    if (next_hook)
        next_hook();
}

value visited_chain_hook(value unit)
{
    next_hook = caml_minor_gc_begin_hook;
    caml_minor_gc_begin_hook = count_collection;
    return unit;
}

value visited_hook_calls(value unit)
{
    (void)unit;
    return Val_long(hook_calls);
}

/* OCaml 4 passes only the first of these. */
typedef void roots_hook(void *, void *, void *, void *);
extern roots_hook *caml_scan_roots_hook;
static roots_hook *next_roots_hook;

/* Stands for a lock that another domain holds: answers, and waits for an empty line. */
static void wait_among_roots(void *action, void *flags, void *data, void *state)
{
    caml_scan_roots_hook = next_roots_hook;
    if (write(1, "0\n", 2) != 2 || read(0, &(char){0}, 1) != 1)
        _exit(2);
    if (next_roots_hook)
        next_roots_hook(action, flags, data, state);
}

value visited_stall_next_collection(value unit)
{
    next_roots_hook = caml_scan_roots_hook;
    caml_scan_roots_hook = wait_among_roots;
    return unit;
}

value visited_forbid_sockets(value unit)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
    return unit;
}
