#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct mapping {
    uint64_t start, end;
    bool is_shared, is_anonymous;
};

/* Those that the process can read and write, by rising address: an stb_ds array. */
struct mapping *mappings_writable(pid_t pid);
