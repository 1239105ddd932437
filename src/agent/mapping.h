/* The agent's memory lies far from the program's. OCaml 4 sweeps its heap in address order, so
 * even the holes that the kernel leaves around large mappings would change when it collects. For
 * the same reason the agent's own data stays under the 2 MB at which the kernel begins to align. */
#pragma once

#include <stddef.h>

/* Zeros, which cost nothing until they are touched. NULL on failure. Async-signal-safe. */
void *mapping_zeroed(size_t size_bytes);

/* A whole file, read-only. NULL on failure. */
const void *mapping_of_file(int descriptor);
