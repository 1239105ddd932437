/* For code that runs in both gcblame and its agent. The agent has a definition of its own. */
#pragma once

#include <sys/syscall.h>

/* As syscall(2), but it leaves errno alone, and returns minus the error number on failure. */
long system_call(long number, ...);
