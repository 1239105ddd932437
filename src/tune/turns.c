#include "tune/turns.h"

#include "base/clock.h"
#include "base/containers.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TURN_MS = 20 };

/* A process that records one run, and leads the group that is stopped between its turns. If gcblame
 * dies, the kernel hangs up on such groups. */
struct worker {
    pid_t pid; /* 0 once it has ended */
    bool ok;
    int failure_status;
    struct run run;
    struct error err;
};

static _Noreturn void work(struct worker *worker, struct runner *runner,
                           const struct setting *asked, size_t slot)
{
    setpgid(0, 0);
    raise(SIGSTOP);
    setenv(TURNS_SLOT_VARIABLE, memory_format("%zu", slot), true);
    worker->ok = runner_run(runner, asked, &worker->run, &worker->err);
    worker->failure_status = runner->failure_status;
    _exit(0);
}

static void start(struct worker *worker, struct runner *runner, const struct setting *asked,
                  size_t slot)
{
    worker->failure_status = 125;
    error_set(&worker->err, "a run in turns was killed; try without --turns");
    pid_t pid = fork();
    if (pid == 0)
        work(worker, runner, asked, slot);
    if (pid < 0)
        error_set(&worker->err, "cannot start a process: %m");
    else
        TEMP_FAILURE_RETRY(waitpid(worker->pid = pid, NULL, WUNTRACED));
}

/* Returns whether it needs another. */
static bool give_turn(struct worker *worker, int signal_heard)
{
    if (!worker->pid)
        return false;
    struct pollfd end = {pidfd_open(worker->pid, 0), POLLIN, 0};
    if (signal_heard)
        killpg(worker->pid, signal_heard);
    killpg(worker->pid, SIGCONT);
    if (poll(&end, 1, signal_heard ? -1 : TURN_MS) > 0) {
        waitpid(worker->pid, NULL, 0);
        worker->pid = 0;
    } else {
        killpg(worker->pid, SIGSTOP);
    }
    close(end.fd);
    return worker->pid != 0;
}

bool turns_run(struct runner *runner, const struct setting *asked, size_t count, struct run *runs,
               const volatile sig_atomic_t *signal_heard, struct error *err)
{
    uint64_t start_ns = clock_now_ns();
    struct worker *workers = mmap(NULL, count * sizeof *workers, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (workers == MAP_FAILED)
        return error_set(err, "cannot share memory: %m");
    for (size_t i = 0; i < count; i++)
        start(&workers[i], runner, &asked[i], i);
    for (bool is_running = true; is_running;) {
        is_running = false;
        for (size_t i = 0; i < count; i++)
            is_running |= give_turn(&workers[i], *signal_heard);
    }

    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        runs[i] = workers[i].run;
        runs[i].elapsed_ns = (double)(clock_now_ns() - start_ns) / (double)count;
        runs[i].took_turns = true;
        runner->failure_status = workers[i].failure_status;
        *err = workers[i].err;
        ok = workers[i].ok;
    }
    munmap(workers, count * sizeof *workers);
    return ok;
}
