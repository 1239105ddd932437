/* Keeps the agent from the system calls that the program's seccomp filters forbid: those fail with
 * EPERM, and the kernel never sees them. */
#pragma once

#include "wire/filters.h"

/* First. The thread's present filters are those given, if any, and others that do no harm. Returns
 * how many it has. */
long sandbox_adopt(const struct filters *known);

/* `on_filter` is called just before the program adds one, and again with true if that will leave
 * too little to measure with. */
void sandbox_watch(void (*on_filter)(bool is_stifling));

bool sandbox_allows(long number, const long arguments[6]);

/* The next call must look for a new filter, however recent the last look. */
void sandbox_look_again(void);

/* Forbids every call, without looking. */
void sandbox_assume_the_worst(void);

bool sandbox_has_refused(void);

/* Makes a system call of the program's own, and learns the filter if it installs one. */
long sandbox_pass_on(long number, const long arguments[6]);
