#pragma once

#include "arch/tracing.h"

/* Does what the kernel does to make a waiting thread repeat its call. */
void stopped_rewind_system_call(struct thread_registers *registers);
