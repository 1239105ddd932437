/* CPU samples. Each thread has a timer on its own CPU clock, whose signal the kernel only sends on
 * the way back to user code, so that it interrupts no system call. The signal is SIGURG: programs
 * hardly use it, and it is ignored by default, so a stray one after exec does no harm. */
#pragma once

#include "agent/cpu/threads.h"
#include "runtime/symbols.h"

/* Installs the handler, unless the program has its own. */
void timers_start(void);

/* Stops every thread's timer, and gives the signal back. */
void timers_stop(void);

/* Each acts on the calling thread; the second as it ends. */
void timers_adopt_thread(struct watched_thread *thread, bool is_collecting);
void timers_release_thread(struct watched_thread *thread);

/* Call as a pause begins. Stops sampling if C code has taken the signal. */
void timers_check_signal(void);

void wrappers_for_cpu(void *table[SYMBOL_WRAPPED_COUNT]);
