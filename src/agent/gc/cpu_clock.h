/* The calling thread's CPU clock, for timing pauses. Reading it is a system call, so over a few
 * microseconds it is taken to keep up with the wall. */
#pragma once

#include <stdint.h>

/* Returns the time on the wall, after any system call. */
uint64_t cpu_clock_begin_pause(void);

/* Only differences within one pause mean anything. */
uint64_t cpu_clock_ns(uint64_t now_ns);

/* How far that has been set ahead of the kernel's clock. */
uint64_t cpu_clock_lead_ns(void);

void cpu_clock_end_pause(uint64_t wall_ns);
