#include "record/signals.h"

#include "base/macros.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t set_of(const int *numbers, size_t count)
{
    sigset_t set;
    sigemptyset(&set);
    while (count > 0)
        sigaddset(&set, numbers[--count]);
    return set;
}

static bool take_pending(int number)
{
    sigset_t one = set_of(&number, 1);
    return sigtimedwait(&one, NULL, &(struct timespec){0}) == number;
}

/* Answers, for each signal number asked, whether it has had that signal. Ends with gcblame. */
static _Noreturn void be_witness(int socket)
{
    prctl(PR_SET_NAME, "signal-witness"); /* so that `pkill gcblame` is not taken for a group's */
    dup2(socket, 0);
    close_range(1, ~0U, 0);
    for (char number; read(0, &number, 1) == 1;)
        send(0, &(char){take_pending(number)}, 1, MSG_NOSIGNAL);
    _exit(0);
}

bool signals_open(struct signals *out, bool has_program, struct error *err)
{
    static const int usual[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t taken = set_of(usual, COUNT_OF(usual));
    if (has_program)
        sigfillset(&taken); /* a fault of gcblame's own still ends it */
    sigset_t held = taken;
    /* A profile that cannot be written must be an error, not the end of gcblame. */
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    *out = (struct signals){.witness_socket = -1};
    sigprocmask(SIG_BLOCK, &held, &out->original_mask);
    out->descriptor = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    if (out->descriptor < 0)
        return error_set(err, "cannot watch for signals: %s", strerror(errno));
    if (!has_program)
        return true;

    signal(SIGCHLD, SIG_DFL); /* if it is ignored, the program's status is lost */
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_set(err, "cannot open a local socket: %s", strerror(errno));
    out->witness_socket = ends[0];
    out->witness = fork();
    if (out->witness == 0)
        be_witness(ends[1]);
    close(ends[1]);
    return out->witness > 0 || error_set(err, "cannot start a process: %s", strerror(errno));
}

/* A signal goes to a group one member at a time, the witness before gcblame. Linux makes
 * setpgid wait until every member has had it, even for a process that cannot exist. */
static void await_signals_under_way(void)
{
    setpgid(INT_MAX, 0);
}

static bool ask_witness(const struct signals *signals, int number)
{
    char answer = 0;
    bool has_answered =
        send(signals->witness_socket, &(char){(char)number}, 1, MSG_NOSIGNAL) == 1 &&
        read(signals->witness_socket, &answer, 1) == 1;
    await_signals_under_way();
    return has_answered && answer;
}

static bool group_had(const struct signals *signals, int number)
{
    /* The group may have been stopped, and gcblame alone continued. */
    siginfo_t stop = {0};
    if (waitid(P_PID, (id_t)signals->witness, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid) {
        kill(signals->witness, SIGCONT);
        ask_witness(signals, SIGCONT);
    }
    bool had_it = ask_witness(signals, number);
    /* The witness has had as one what came again meanwhile, unless it is a signal that queues. */
    while (had_it && number < SIGRTMIN && take_pending(number))
        ask_witness(signals, number);
    return had_it;
}

/* A stop signal discards a pending SIGCONT and the other way round, the witness's too. Passing the
 * earlier one on would then undo the later. */
static bool is_overtaken(int number)
{
    sigset_t pending;
    sigpending(&pending);
    bool is_stop = number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
    if (is_stop)
        return sigismember(&pending, number) || sigismember(&pending, SIGCONT);
    return number == SIGCONT && (sigismember(&pending, SIGCONT) || sigismember(&pending, SIGTSTP) ||
                                 sigismember(&pending, SIGTTIN) || sigismember(&pending, SIGTTOU));
}

/* What the kernel has to say about gcblame's own children, files and CPU time. */
static bool is_about_gcblame(const struct signalfd_siginfo *info)
{
    return info->ssi_signo == SIGCHLD || info->ssi_signo == SIGXCPU
               ? info->ssi_code > 0
               : info->ssi_pid == (uint32_t)getpid();
}

static void pass_on(const struct signalfd_siginfo *info, pid_t program)
{
    if (info->ssi_code == SI_QUEUE)
        sigqueue(program, (int)info->ssi_signo, (union sigval){.sival_ptr = (void *)info->ssi_ptr});
    else
        kill(program, (int)info->ssi_signo);
}

/* To stop along with the program, or to redraw a live view. */
static void take_effect_here(int number)
{
    sigset_t one = set_of(&number, 1);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

int signals_take(struct signals *signals, pid_t program)
{
    int last_to_end = 0;
    for (struct signalfd_siginfo info;
         read(signals->descriptor, &info, sizeof info) == sizeof info;) {
        int number = (int)info.ssi_signo;
        if (is_about_gcblame(&info))
            continue;
        bool had_it = program && group_had(signals, number) && getpgid(program) == getpgrp();
        if (is_overtaken(number))
            continue;
        if (program && !had_it)
            pass_on(&info, program);
        /* A program may use the last two as it likes; from a terminal they come to the group. */
        if (number == SIGWINCH || number == SIGTSTP ||
            (had_it && (number == SIGTTIN || number == SIGTTOU)))
            take_effect_here(number);
        if (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM)
            last_to_end = number;
    }
    return last_to_end;
}

void signals_close(struct signals *signals)
{
    if (signals->witness_socket >= 0)
        close(signals->witness_socket);
    if (signals->witness > 0) {
        kill(signals->witness, SIGKILL); /* it may be stopped */
        waitpid(signals->witness, NULL, 0);
    }
    if (signals->descriptor >= 0) {
        signals_take(signals, 0); /* one more request to stop must not cost the last write */
        close(signals->descriptor);
    }
    take_pending(SIGPIPE);
    take_pending(SIGXFSZ);
    sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}
