/* Runs code in a forked copy of a process, which nothing else will use: unlike in tracing.h, there
 * is no way back. Each piece of code ends in a trap. */
#pragma once

#include "arch/arch.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/procfs.h>
#include <sys/types.h>

/* Runs at any address, and is no longer than remote_code. Its first word is for the caller to set:
 * the address of a word that points to where the next note goes. */
const uint8_t *copied_code(size_t *size_bytes);

/* Functions that note their arguments and return. A root's note is its slot and its value; a
 * stack's is two zeros and six arguments. */
enum note_taker { NOTE_ROOT, NOTE_ROOT_AFTER_DATA, NOTE_STACK };
uint64_t copied_note_taker(uint64_t code, enum note_taker taker);

/* Each turns the registers of some thread into those that begin a piece. */
void copied_begin_system_call(struct thread_registers *registers, uint64_t code, long number,
                              const uint64_t arguments[6]);
void copied_begin_call(struct thread_registers *registers, uint64_t code, uint64_t stack_end,
                       uint64_t function, const uint64_t arguments[6]);

/* Drops the pages of each address and length at `ranges`, up to a length of 0. */
void copied_begin_release(struct thread_registers *registers, uint64_t code, uint64_t ranges);

/* To go on from where a thread of the original was, in no system call. */
void copied_begin_thread(struct thread_registers *registers);

uint64_t copied_result(const struct thread_registers *registers);

/* Code to write over a function's first bytes. */
struct copied_patch {
    uint8_t size_bytes, bytes[23];
};

struct copied_patch copied_jump(uint64_t target);

/* At the entry of caml_c_call: the function that it is about to call. */
uint64_t copied_c_function(const struct thread_registers *registers);

/* An address that a thread's own code does not use, and that one word can be written to. */
uint64_t stopped_spare_word(const struct thread_registers *registers, bool is_in_c);

uint64_t stopped_stack_pointer(const struct thread_registers *registers);

/* The floating-point registers that OCaml code uses. */
bool stopped_read_floats(pid_t thread, elf_fpregset_t *out);
bool stopped_write_floats(pid_t thread, const elf_fpregset_t *floats);
