/* Copies the bare agent into a process: see wire/bare.h. Messages are as in obstacles.h. */
#pragma once

#include "ptrace/tracee.h"

/* Describes the agent at `path` as it would be loaded, for loaded_file_close. */
bool bare_open(const char *path, struct loaded_file *out, struct error *err);

/* Whether the process has a bare agent, and whether that is this one. */
bool bare_is_in(const struct address_space *space);
bool bare_matches(const struct address_space *space, const struct loaded_file *agent);

/* On failure either `tracee->failure` is set, or it is 0 and `err` is. */
bool bare_load(struct tracee *tracee, struct traced_thread *thread, const struct loaded_file *agent,
               struct error *err);

/* Tells an agent that is present of its surroundings. */
bool bare_introduce(const struct tracee *tracee, const struct traced_thread *thread,
                    struct loaded_file *agent, bool will_unwind, struct error *err);
