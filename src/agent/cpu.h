/* CPU samples. Each thread has a timer on its own CPU clock, whose signal the kernel only sends on
 * the way back to user code, so that it interrupts no system call. The signal is SIGURG: programs
 * hardly use it, and it is ignored by default, so a stray one after exec does no harm. */
#pragma once

#include "agent/threads.h"
#include "runtime/symbols.h"

/* A domain's CPU ring has many writers. */
struct cpu_writer {
    atomic_bool is_busy;
    uint64_t written_bytes;
    uint64_t signal_checked_ns;
};

/* Installs the handler, unless the program has its own. */
void cpu_start(void);

/* Stops every thread's timer, and gives the signal back. */
void cpu_stop(void);

/* Each acts on the calling thread; the second as it ends. */
void cpu_adopt_thread(struct watched_thread *thread, bool is_collecting);
void cpu_release_thread(struct watched_thread *thread);

/* Call as a pause begins. Stops sampling if C code has taken the signal. */
void cpu_check_signal(struct domain *domain);

void wrappers_for_cpu(void *table[SYMBOL_WRAPPED_COUNT]);
