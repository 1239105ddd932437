/* The agent's assembly, and what it shares with C. Each thread that runs OCaml is bound to its
 * domain's stub state, so that no domain touches another's cache lines. */
#pragma once

#define STUBS_YOUNG_MARK 0
#define STUBS_MAJOR_WORDS 8
#define STUBS_MAJOR_WORDS_SEEN 16
#define STUBS_SLOW_STACK 24
#define STUBS_SELF 32
#define STUBS_SCRATCH 40
#define STUBS_FIBER 48
#define STUBS_FIBER_PC_OFFSET 56
#define KNOWN_CALLERS 4096
#define KNOWN_CALLER_COUNT 1024

#ifndef __ASSEMBLER__

#include "arch/arch.h"

#include <signal.h>
#include <stdbool.h>

/* A call to C that has allocated before, which the stubs can charge by themselves. */
struct known_caller {
    uintptr_t pc;
    uint64_t quiet_words; /* that it may allocate before its next sample */
    uint64_t *minor_words;
    uint32_t counter, mean_gap_words; /* that `quiet_words` was drawn with */
};

/* In the order of the offsets above. */
struct stub_state {
    uintptr_t young_mark;         /* the allocation pointer when C's words were last settled */
    const uintptr_t *major_words; /* a C call that leaves this as it was last seen, */
    uintptr_t major_words_seen;   /* and the pointer at its mark, has allocated nothing */
    void *slow_stack;             /* its upper end; NULL to skip the slow paths */
    void *self;                   /* their first argument */
    uintptr_t scratch;
    const volatile void *fiber; /* 5.x: the runtime's pointer to the current fiber; else NULL */
    uintptr_t fiber_pc_offset;  /* from a fiber's saved sp to the return address of its call to C */
    _Alignas(KNOWN_CALLERS) struct known_caller known_callers[KNOWN_CALLER_COUNT]; /* by pc */
};

/* Binds the calling thread. A new thread may start with its creator's state. */
bool stubs_bind(const struct stub_state *state);

/* NULL, unless gcblame or the program itself has used ARCH_STUB_BINDING. */
const void *stubs_bound(void);

/* Narrow, since countdowns lie as far apart as their sites, and each page of them costs a fault. */
typedef int16_t countdown_value;

/* The program's registers at a site whose countdown has run out. The first two can be changed. */
struct site_registers {
    uintptr_t allocation_pointer;
    const uint8_t *next; /* where the program goes on */
    char *sp;
};

/* For a site that has called a trampoline: where its patch ends, and its own stack pointer. */
uintptr_t site_registers_patch_end(const struct site_registers *registers);
char *site_registers_sp(const struct site_registers *registers);

/* The agent defines these two. The stubs call them on the slow stack. */
void stubs_on_countdown(void *self, struct site_registers *registers);
void stubs_on_c_allocation(void *self);

/* Saves every register, and calls stubs_on_countdown. */
void stub_site_slow_path(void);

/* Stands in for the end of caml_c_call. It calls the C function, and then stubs_on_c_allocation if
 * that may have allocated. */
void *stub_c_call(unsigned young_ptr_offset);

/* Whether that is where the C function returns to. */
bool stub_is_c_return(uintptr_t pc);

/* Stands in for caml_c_call_stack_args, whose original it reaches through the variable. */
void stub_c_call_stack_args(void);
extern void *stub_original_c_call_stack_args;

/* Sets the mark as a callback ends. One that began before gcblame attached has no wrapper to. */
void stub_return_to_c(void);
extern void *stub_original_return_to_c;

/* What a signal handler is to return into; NULL if the kernel sees to that. */
typedef void signal_restorer(void);
signal_restorer *stub_signal_restorer(void);

/* Enters the kernel without the C library. Returns minus the error number on failure. */
long stub_system_call(long number, const long arguments[6]);

#endif
