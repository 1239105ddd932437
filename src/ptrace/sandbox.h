/* Finds the seccomp filters that might kill a process for what gcblame has it do. */
#pragma once

#include "ptrace/tracee.h"
#include "wire/filters.h"

/* Whether the thread has more than gcblame. One that both have is the container's or the
 * service's, and has let gcblame come this far. */
bool sandbox_is_stricter(pid_t thread);

/* Reads those of a stopped thread, which takes root, and of the main one. Fails, with a message as
 * in obstacles.h, unless they allow remote calls and, with `is_joining`, the agent's start. */
bool sandbox_read(const struct tracee *tracee, const struct traced_thread *thread, bool is_joining,
                  struct filters *out, struct error *err);
