/* For each CPU's side of tracing.h. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

/* With EINTR. signal(7) lists them; those on sockets are affected once they have a timeout. */
static inline bool call_fails_when_stopped(uint64_t number)
{
    static const uint64_t calls[] = {
        SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_rt_sigtimedwait, SYS_semop,   SYS_semtimedop,
        SYS_io_getevents, SYS_io_uring_enter, SYS_accept,          SYS_accept4, SYS_connect,
        SYS_read,         SYS_readv,          SYS_recvfrom,        SYS_recvmsg, SYS_recvmmsg,
        SYS_write,        SYS_writev,         SYS_sendto,          SYS_sendmsg, SYS_sendmmsg,
        SYS_sendfile,     SYS_splice};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (number == calls[i])
            return true;
    return false;
}
