/* The agent's assembly, and what it shares with C. Each thread that runs OCaml has the base of its
 * %gs segment at its domain's thread block, so that no domain touches another's cache lines. */
#pragma once

#define BLOCK_YOUNG_MARK 0
#define BLOCK_MAJOR_WORDS 8
#define BLOCK_MAJOR_WORDS_SEEN 16
#define BLOCK_SLOW_STACK 24
#define BLOCK_SELF 32
#define BLOCK_SCRATCH 40
#define BLOCK_FIBER 48
#define BLOCK_FIBER_PC_OFFSET 56

/* From the thread block to an array of struct known_caller, indexed by the low bits of a pc. */
#define KNOWN_CALLERS 4096
#define KNOWN_CALLER_COUNT 1024

#ifndef __ASSEMBLER__

#include <asm/prctl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In the order of the offsets above. */
struct thread_block {
    uintptr_t young_mark;         /* the allocation pointer when C's words were last settled */
    const uintptr_t *major_words; /* a C call that leaves this as it was last seen, */
    uintptr_t major_words_seen;   /* and the pointer at its mark, has allocated nothing */
    void *slow_stack;             /* its upper end; NULL to skip the slow paths */
    void *self;                   /* their first argument */
    uintptr_t scratch;
    const volatile void *fiber; /* 5.x: the runtime's pointer to the current fiber; else NULL */
    uintptr_t fiber_pc_offset;  /* from a fiber's saved sp to the return address of its call to C */
};

/* A call to C that has allocated before, which the stubs can charge by themselves. */
struct known_caller {
    uintptr_t pc;
    uint64_t quiet_words; /* that it may allocate before its next sample */
    uint64_t *minor_words;
    uint32_t tally, mean_gap_words; /* that `quiet_words` was drawn with */
};

/* The program's registers at a site whose countdown has run out. The first two can be changed. */
struct site_registers {
    uintptr_t allocation_pointer;
    const uint8_t *next; /* where the program goes on */
    char *sp;
};

/* A call instruction has pushed this much by the time a trampoline runs. */
enum { RETURN_ADDRESS_BYTES = 8 };

/* Saves every register, and calls sites_on_countdown on the slow stack. */
void stub_site_slow_path(void);

/* Stand in for the end of caml_c_call, by the offset of young_ptr. They call the C function, and
 * then c_words_settle on the slow stack if it may have allocated. */
void stub_c_call_young_ptr_0(void);
void stub_c_call_young_ptr_8(void);

/* Where the C function returns to in each. */
extern const char stub_c_return_0[], stub_c_return_8[];

/* Stands in for caml_c_call_stack_args, whose original it reaches through the variable. */
void stub_c_call_stack_args(void);
extern void *stub_original_c_call_stack_args;

/* Sets the mark as a callback ends. One that began before gcblame attached has no wrapper to. */
void stub_return_to_c(void);
extern void *stub_original_return_to_c;

static inline bool thread_set_block(const struct thread_block *block)
{
    return syscall(SYS_arch_prctl, ARCH_SET_GS, block) == 0;
}

/* NULL, unless gcblame or the program itself has set it. */
static inline const void *thread_get_block(void)
{
    const void *block = NULL;
    syscall(SYS_arch_prctl, ARCH_GET_GS, &block);
    return block;
}

#endif
