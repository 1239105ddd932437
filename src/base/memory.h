/* Allocation for the tool, never for the agent. Running out of memory ends gcblame with status
 * 125; a profiled program carries on without it. Release with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

void memory_run_out(void) __attribute__((noreturn));

void *memory_zeroed(size_t count, size_t size_bytes) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t size_bytes) __attribute__((returns_nonnull));

/* Not zeroed. For a large block that is about to be filled: its pages come without a fault each. */
void *memory_resident(size_t size_bytes) __attribute__((returns_nonnull));

char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
