/* What the registers of a thread that ptrace has stopped say about it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

static inline uint64_t stopped_pc(const struct user_regs_struct *registers)
{
    return registers->rip;
}

static inline void stopped_set_pc(struct user_regs_struct *registers, uint64_t pc)
{
    registers->rip = pc;
}

static inline uint64_t stopped_thread_pointer(const struct user_regs_struct *registers)
{
    return registers->fs_base;
}

/* Only in native OCaml code. */
static inline uint64_t stopped_allocation_pointer(const struct user_regs_struct *registers)
{
    return registers->r15;
}

/* As in stubs.h. */
static inline unsigned long long *stopped_thread_block(struct user_regs_struct *registers)
{
    return &registers->gs_base;
}

/* It was waiting in a system call, and will again. */
bool stopped_is_waiting(const struct user_regs_struct *registers);

/* For one of the C library's plain locks, so it may hold another. Not for a condition. */
bool stopped_is_waiting_for_lock(const struct user_regs_struct *registers);

/* Some calls fail with EINTR after a mere stop. Makes them do so only if a handler runs, like the
 * others. Returns whether it changed the registers. */
bool stopped_hide_interruption(struct user_regs_struct *registers);

/* Does what the kernel does to make a waiting thread repeat its call. */
void stopped_rewind_system_call(struct user_regs_struct *registers);

enum { STOPPED_BYTES_BEFORE = 7, STOPPED_BYTES_AROUND = STOPPED_BYTES_BEFORE + 3 };

/* Given the OCaml code around the pc: whether it is halfway through an allocation, or has yet to
 * reload the allocation pointer after a call to C. */
bool stopped_is_between_steps(const uint8_t around[STOPPED_BYTES_AROUND]);
