/* Has a borrowed thread load the agent with dlopen. Messages are as in obstacles.h. */
#pragma once

#include "ptrace/tracee.h"

/* Whether its C library, root and sandbox let it. If not, see bare_injection.h. */
bool injection_is_possible(const struct address_space *space, const char *path);

/* Describes the loaded library in `out`, for loaded_file_close. On failure either
 * `tracee->failure` is set, or it is 0 and `err` is. */
bool injection_load(struct tracee *tracee, struct traced_thread *thread, const char *path,
                    struct loaded_file *out, struct error *err);
