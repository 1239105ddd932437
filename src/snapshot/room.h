/* Whether a snapshot fits in the memory that is left. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Left to the program and the machine, whatever a snapshot needs. */
enum { ROOM_RESERVE_BYTES = 16 << 20 };

struct room {
    uint64_t bytes;
    const char *limit; /* completes "is left ": "on this machine" */
};

/* What the process can still take, by the machine and by each control group that it is in. `root`
 * is "", but for tests. */
struct room room_of(const char *root, pid_t pid);

/* gcblame takes up to twice the heap. The copy takes what the program changes meanwhile, which
 * gcblame has not read yet; that counts against the program's limit, if it has one of its own. */
bool room_check(const char *root, pid_t pid, uint64_t heap_bytes, struct error *err);
