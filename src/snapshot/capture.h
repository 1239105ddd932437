/* The moment of a snapshot: stops a program, has it fork, and lets it go on. Loads nothing into it,
 * and so works whether or not an agent is there, and whoever's that is. */
#pragma once

#include "heap/progress.h"
#include "profile/heap_rows.h"
#include "snapshot/runtime_roots.h"

struct capture {
    pid_t pid;
    uint64_t taken_ns;           /* on the monotonic clock */
    struct heap_snapshot totals; /* those that need no walk */
    struct process_copy copy;
    struct subject subject; /* of the copy */
    struct runtime_roots roots;
};

/* Returns NULL on failure, with a message that completes "cannot take a snapshot of PID: ".
 * `progress` is called while it waits for a safe point. */
struct capture *capture_take(pid_t pid, const struct progress *progress, struct error *err);

/* Ends the copy. Takes NULL too. */
void capture_end(struct capture *capture);

/* Returns false. */
bool capture_explain_lost_copy(struct error *err);
