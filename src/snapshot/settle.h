/* A thread that was stopped in OCaml code has roots in registers and in a frame that nothing
 * describes, and may have half filled a block. So the copy runs it on, for some instructions, to
 * where the runtime has saved all that: an allocation, a poll point or a call to C. */
#pragma once

#include "ptrace/copy.h"
#include "snapshot/subject.h"

/* `domain` is the thread's state. Fails if it comes to no such place. */
bool settle_thread(struct process_copy *copy, const struct subject *subject,
                   struct copied_thread *thread, uint64_t domain);
