#include "base/system_call.h"

#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

long system_call(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    int saved_errno = errno;
    long result = syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    result = result == -1 ? -errno : result;
    errno = saved_errno;
    return result;
}
