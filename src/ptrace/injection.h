/* Has a borrowed thread load the agent with dlopen. Messages are as in obstacles.h. */
#pragma once

#include "ptrace/tracee.h"

/* Finds what would make injection_load fail, without touching the process. */
bool injection_check(const struct address_space *space, const char *path, struct error *err);

/* Describes the loaded library in `out`, for loaded_file_close. On failure either
 * `tracee->failure` is set, or it is 0 and `err` is. */
bool injection_load(struct tracee *tracee, struct traced_thread *thread, const char *path,
                    struct loaded_file *out, struct error *err);
