/* The two functions by which a program installs a seccomp filter. Being preloaded, the agent stands
 * in for the C library's, and so knows each filter before it takes effect. */
#include "agent/host/host.h"
#include "agent/host/sandbox.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

static long pass_on(long number, const long arguments[6])
{
    long result = sandbox_pass_on(number, arguments);
    if (!host_is_error(result))
        return result;
    errno = (int)-result;
    return -1;
}

HOST_EXPORTED long syscall(long sysno, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, sysno);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    return pass_on(sysno, words);
}

HOST_EXPORTED int prctl(int option, ...)
{
    long words[6] = {option};
    va_list arguments;
    va_start(arguments, option);
    for (int i = 1; i < 5; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    return (int)pass_on(SYS_prctl, words);
}
