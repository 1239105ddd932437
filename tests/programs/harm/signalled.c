/* Prints the number and the value of each signal that it gets, until SIGTERM. */
#include <signal.h>
#include <stdio.h>

int main(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setlinebuf(stdout);
    puts("ready");
    for (siginfo_t info; sigwaitinfo(&all, &info) != SIGTERM;)
        printf("%d %d\n", info.si_signo, info.si_code == SI_QUEUE ? info.si_value.sival_int : 0);
    return 3;
}
