/* Preloaded into gcblame. After its ptrace request number SIGNAL_AT that changes something, sends
 * SIGNAL_NUMBER to process SIGNAL_PID, or to gcblame if that is 0, and says so. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PEEK = 1, GET_REGISTERS = 12, GET_SIGNAL = 0x4202, GET_SET = 0x4204, GET_MASK = 0x420a };

static int setting(const char *name)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

long ptrace(int request, pid_t thread, void *address, void *data)
{
    static int count;
    long word = -1;
    long result = syscall(SYS_ptrace, request, thread, address, request == PEEK ? &word : data);
    if (request == PEEK)
        return word;
    if (request != GET_REGISTERS && request != GET_SET && request != GET_SIGNAL &&
        request != GET_MASK && ++count == setting("SIGNAL_AT") &&
        write(STDOUT_FILENO, "sent\n", 5) == 5)
        kill(setting("SIGNAL_PID") ? setting("SIGNAL_PID") : getpid(), setting("SIGNAL_NUMBER"));
    return result;
}
