/* All that the agent needs from the kernel, the C library and the loader. Nothing else in the agent
 * calls those, but for memcpy and its like. Nothing here changes errno or is a point where a thread
 * can be cancelled, and all is async-signal-safe unless it says otherwise.
 *
 * The agent is preloaded into every child, whatever its C library. So it names no library and no
 * symbol version, and what not every C library has is a weak symbol. The files named bare_ take the
 * place of libc.c, loader.c and interposed.c in the build that wire/bare.h describes. */
#pragma once

#include "base/macros.h"
#include "base/resident.h"
#include "base/system_call.h"

#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Reading a variable of this kind never allocates, even after dlopen. The build picks the model. */
#define THREAD_LOCAL _Thread_local

/* The thread-local variable at `address`, as a stopped thread with that thread pointer has it. */
void *host_variable_of_thread(char *thread, void *address);

/* Before anything else, each time that the recorder calls the agent. */
void host_settle(void);

/* Why the calling thread's last system call failed: the agent's own errno. */
extern THREAD_LOCAL int host_error;

#define HOST_EXPORTED __attribute__((visibility("default")))

/* For the result of a system call. */
static inline bool host_is_error(long result)
{
    return result < 0 && result >= -4095;
}

/* Clocks and limits */

uint64_t host_now_ns(void);
uint64_t host_thread_cpu_ns(void);
uint64_t host_process_cpu_ns(void);

/* The CPU time of a short piece of the agent's work, by the cheaper wall clock. */
uint64_t host_short_work_cpu_ns(uint64_t start_ns);

struct resident host_resident(void);

/* The soft limit on an RLIMIT_ resource; 0 if it cannot be read. */
uint64_t host_limit(int resource);

/* Memory. Whatever returns a pointer returns NULL on failure. */

/* Zeros, which cost nothing until they are touched. */
void *host_map_zeroed(size_t size_bytes);

/* A whole file, read-only. */
const void *host_map_file(int descriptor);

/* Zeros, at `hint` if that is free. */
void *host_map_at(uintptr_t hint, size_t size_bytes);

void host_unmap(const void *start, size_t size_bytes);

/* Zeroes whole pages of private memory, and gives them back to the kernel. */
void host_clear(void *start, size_t size_bytes);

/* Makes pages writable in one call, instead of a fault each. */
void host_populate(const void *start, size_t size_bytes);

/* Makes pages executable, and writable or not. */
bool host_protect_code(const void *start, size_t size_bytes, bool is_writable);

bool host_move_pages(const void *from, size_t size_bytes, uintptr_t to);

/* Whether nobody has written to these pages of a mapped file. */
bool host_pages_are_unwritten(size_t first_page, size_t page_count);

/* A sealed file in memory; -1 on failure. */
int host_create_shared_memory(size_t size_bytes);

/* Replaces pages by those of that file or, with -1, by private zeros. */
bool host_map_in_place(void *start, size_t size_bytes, int descriptor);

/* Files */

#define HOST_EXECUTABLE "/proc/self/exe"

/* For reading; -1 on failure. */
int host_open(const char *path);

/* Leaves host_error alone, and does nothing with -1. */
void host_close(int descriptor);

/* Fills `out`, which is all zeros, leaving a 0 at its end. */
void host_program_path(char *out, size_t size_bytes);

/* The arguments, each ended by a 0, as far as they fit. Returns how many bytes that is. */
size_t host_arguments(char *out, size_t size_bytes);

/* The loader. These take its lock, unless they say otherwise. */

/* An executable or library. Its bias tells it from any other. */
struct host_object {
    const char *path; /* "" for the executable; NULL if there is no such object */
    uintptr_t bias;
};

void *host_find_symbol(const char *name);
struct host_object host_object_at(const void *address);
struct host_object host_object_of_handle(void *handle);

struct host_code {
    struct host_object object;
    uintptr_t start, end;
    uintptr_t unwind_index; /* its .eh_frame_hdr */
};

/* The second takes no lock. With most C libraries it knows only what was loaded by the first. */
void host_survey_code(void);
bool host_find_code(uintptr_t address, struct host_code *out);

struct host_thread_locals {
    char *start;
    size_t size_bytes;
};

/* The calling thread's variables of the object that has the one at `address`. Zeros if none. */
struct host_thread_locals host_thread_locals_around(const void *address);

/* The C library. Only the first two are async-signal-safe. */

int host_signal_action(int number, const struct sigaction *action, struct sigaction *former);

/* For %s, and for integers that are not negative. */
void host_format(char *out, size_t size_bytes, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

const char *host_variable(const char *name);
void host_fill_signal_set(sigset_t *set);
bool host_on_fork(void (*before)(void), void (*in_child)(void));

/* In a static program nothing tells the agent of these, so it wraps fork and exit with them. */
bool host_is_static(void);
int host_fork_with(int (*fork)(void));
void host_exit(void);

/* Has `function` called as each thread ends, with what the thread has given host_on_thread_end.
 * The agent has one such function. */
bool host_prepare_thread_ends(void (*function)(void *));
void host_on_thread_end(void *argument);
