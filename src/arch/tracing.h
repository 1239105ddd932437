/* A thread of another process that ptrace has stopped: what its registers say, and how to have it
 * make a remote call, to the kernel or to a function. The code for that is copied into the process.
 * If the tracer dies at any point, the thread finishes the call, takes its registers back by
 * itself, and goes on with the program. */
#pragma once

#include "arch/arch.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/* Just before it is stopped: keeps what the stop would erase. */
void stopped_prepare(pid_t thread, struct thread_registers *out);

bool stopped_read_registers(pid_t thread, struct thread_registers *out);
bool stopped_write_registers(pid_t thread, const struct thread_registers *registers);

uint64_t stopped_pc(const struct thread_registers *registers);
void stopped_set_pc(struct thread_registers *registers, uint64_t pc);
uint64_t stopped_thread_pointer(const struct thread_registers *registers);

/* From the thread pointer to the executable's thread-local variables, given their segment. */
int64_t thread_locals_offset(const Elf64_Phdr *segment);

/* From the thread pointer to where glibc, and each age of musl, keeps the thread's id. Ends in 0.
 */
extern const int64_t thread_id_offsets[];

/* An instruction that raises SIGTRAP, and by how much the pc has then passed its start. */
extern const struct trap {
    uint8_t bytes[4], size_bytes, passed_bytes;
} trap_instruction;

/* Only in native OCaml code. */
uint64_t stopped_allocation_pointer(const struct thread_registers *registers);

/* As stubs_bound and stubs_bind. */
uint64_t stopped_stub_state(const struct thread_registers *registers);
void stopped_bind_stub_state(struct thread_registers *registers, uint64_t state);

/* It was waiting in a system call, and will again. */
bool stopped_is_waiting(const struct thread_registers *registers);

/* For one of the C library's plain locks, so it may hold another. Not for a condition. */
bool stopped_is_waiting_for_lock(const struct thread_registers *registers);

/* Some calls fail with EINTR after a mere stop. Makes them do so only if a handler runs, like the
 * others. Returns whether it changed the registers. */
bool stopped_hide_interruption(pid_t thread, struct thread_registers *registers,
                               bool is_for_signal);

/* Before letting go of a thread that has made a remote call, or whose interruption was hidden.
 * Returns a signal to pass on to it, or 0. */
int stopped_return_to_wait(pid_t thread, const struct thread_registers *registers);

/* For one in the midst of C code: whether all its registers would outlast a system call. */
bool stopped_can_call_kernel(pid_t thread);

/* Given the OCaml code around the pc: whether it is halfway through an allocation, or has yet to
 * reload the allocation pointer after a call to C. */
bool stopped_is_between_steps(const uint8_t around[STOPPED_BYTES_AROUND]);

/* The thread raises this when it is done. It does no harm if no tracer is there to take it. */
enum { REMOTE_DONE_SIGNAL = SIGURG };

/* Why this machine cannot make remote calls, or NULL. */
const char *remote_obstacle(void);

/* Runs at any address. */
const uint8_t *remote_code(size_t *size_bytes);

/* A thread that `is_in_c` may keep data below the stack pointer. */
struct saved_thread remote_save_thread(const struct thread_registers *stopped, uint64_t signal_mask,
                                       bool is_in_c);

/* Addresses in the other process. */
struct remote_place {
    uint64_t code, saved_thread;
};

/* Each of these turns a stopped thread's registers into those that begin a remote call. */
void remote_begin_system_call(struct thread_registers *registers, struct remote_place place,
                              long number, const uint64_t arguments[6]);

/* Makes a child that shares the process's descriptors, sends no signal when it ends, and ends at
 * once unless a tracer stops it. With `is_orphan` that child shares the memory too, and makes
 * another, or exits with the errno; the thread waits for the first. The result is as for clone. */
void remote_begin_fork(struct thread_registers *registers, struct remote_place place,
                       bool is_orphan);

/* `stack_end` is aligned to 64, and the top of the stack is zeros or was last used by this. */
void remote_begin_call(struct thread_registers *registers, struct remote_place place,
                       uint64_t stack_end, uint64_t function, const uint64_t arguments[2]);

/* Waits until the 32-bit word at `flag` is 0, and raises no signal. */
void remote_begin_parking(struct thread_registers *registers, struct remote_place place,
                          uint64_t flag);

/* For a thread that has stopped with REMOTE_DONE_SIGNAL: false if that came from elsewhere. */
bool remote_is_done(const struct thread_registers *registers, uint64_t code, uint64_t *result);
