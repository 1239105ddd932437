/* Sends a stopped thread of another process on an errand: a system call or a function call. The
 * code for it is copied into that process. If the tracer dies at any point, the thread finishes the
 * errand, takes its registers back by itself, and goes on with the program. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

/* The thread raises this when it is done. It does no harm if no tracer is there to take it. */
enum { ERRAND_SIGNAL = SIGURG };

/* What the thread needs to go on with the program by itself. The code knows the order. */
struct way_back {
    uint64_t signal_mask, flags, sp, pc, has_red_zone, rcx, rbx;
    uint64_t others[13];
};

/* `has_red_zone`: the thread is in C, which may keep data below the stack pointer. */
struct way_back errand_way_back(const struct user_regs_struct *stopped, uint64_t signal_mask,
                                bool has_red_zone);

/* Runs at any address. */
const uint8_t *errand_code(size_t *size_bytes);

bool errand_suits_this_cpu(void);

/* Addresses in the other process. */
struct errand_place {
    uint64_t code, way_back;
};

/* Each of these turns a stopped thread's registers into those that begin an errand. */
void errand_begin_system_call(struct user_regs_struct *registers, struct errand_place place,
                              long number, const uint64_t arguments[6]);

/* `stack_end` is aligned to 64, and the top of the stack is zeros or was last used by an errand. */
void errand_begin_call(struct user_regs_struct *registers, struct errand_place place,
                       uint64_t stack_end, uint64_t function, const uint64_t arguments[2]);

/* Waits until the 32-bit word at `flag` is 0, and raises no signal. */
void errand_begin_parking(struct user_regs_struct *registers, struct errand_place place,
                          uint64_t flag);

/* For a thread that has stopped with ERRAND_SIGNAL: false if that came from elsewhere. */
bool errand_is_done(const struct user_regs_struct *registers, uint64_t code, uint64_t *result);
