/* What arch/arch.h needs of x86-64. */
#pragma once

#include <elf.h>
#include <linux/audit.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

#define ARCH_NAME "x86-64"
#define ARCH_SECCOMP_MACHINE AUDIT_ARCH_X86_64
#define ARCH_KERNEL_CLOCK "__vdso_clock_gettime"
#define ARCH_OLDEST_OCAML "4.11"

/* Whether allocation sites can be patched, for exact words. */
#define ARCH_COUNTS_SITES true

/* Completes "it uses ": what a program must leave free for stubs_bind. */
#define ARCH_STUB_BINDING "the gs register"

enum {
    ARCH_ELF_MACHINE = EM_X86_64,
    ARCH_RELATIVE_RELOCATION = R_X86_64_RELATIVE,
    SMALLEST_PAGE_BYTES = 4096,
    LARGEST_PAGE_BYTES = 4096,
};

/* Those bits of a saved return address that are the address. */
#define RETURN_ADDRESS_MASK UINT64_MAX

static inline uintptr_t return_address_of(uintptr_t saved)
{
    return saved;
}

/* Whether OCaml 4 raises Stack_overflow before it enters the collector with no room for C. */
#define ARCH_CHECKS_STACK_FOR_GC true

/* OCaml's stacks: runtime/amd64.S and caml/stack.h. */
enum {
    RETURN_ADDRESS_BYTES = 8, /* just below a frame; a call has pushed it */
    FRAME_POINTER_BYTES = 8,
    STACK_ENTRY_LINK_BYTES = 16, /* from where OCaml was entered to the link to what lies behind */
    STACK_BOUNDARY_BYTES = 32,   /* 5.x: from there, or from a fiber's first frame, to its end */
    GROW_FIBER_PUSHED_BYTES = 8, /* by the caller of caml_call_realloc_stack */
};

/* As DWARF numbers them. */
enum { REGISTER_SP = 7, REGISTER_OCAML_STATE = 14, REGISTER_PC = 16, REGISTER_COUNT };
enum { REGISTER_LINK = REGISTER_PC }; /* where unwind tables put the return address */

enum {
    COUNTDOWN_SHIFT = 4, /* sites lie over 16 bytes apart: each writes a header and a field */
    TRAMPOLINE_BYTES = 64,
    TRAMPOLINE_COMMON_BYTES = 64,
    LOOP_COPY_BYTES = 512,
    ENTRY_PATCH_MAX_BYTES = 6,
    ENTRY_SLOT_BYTES = 64,
};

enum site_form {
    SITE_INLINE,           /* subtracts and compares in place */
    SITE_CALL,             /* calls a routine that does both */
    SITE_SUBTRACT_AND_CALL /* subtracts, then calls a routine that compares */
};

/* What sites of one kind call instead. It has no padding, so that two can be compared. */
struct trampoline {
    uint32_t routine; /* that they call; 0 if they are inline */
    uint16_t words;   /* that it subtracts */
    uint16_t form;
};

/* A 32-bit displacement in moved code, to be aimed at `target` again from its new place. */
struct moved_fixup {
    uint32_t target;
    uint8_t at;
    uint8_t instruction_end;
};

enum { MOVED_MAX_BYTES = 250, LOOP_MAX_INSTRUCTIONS = 32 };

/* Instructions that will run at another address than they were linked at. */
struct moved_code {
    uint8_t size_bytes, fixup_count;
    uint8_t bytes[MOVED_MAX_BYTES];
    struct moved_fixup fixups[12];
};

/* Addresses are as linked. */
struct loop_map {
    uint32_t patch_end; /* of its site */
    uint32_t resume;    /* where the site goes on with the memory in hand */
    uint32_t collect;   /* where it goes if the minor heap is full */
    uint32_t count;
    uint32_t addresses[LOOP_MAX_INSTRUCTIONS]; /* of the instructions after the site, */
    uint8_t offsets[LOOP_MAX_INSTRUCTIONS];    /* and where each is in the copy's code */
};

struct moved_loop {
    struct moved_code code;
    struct loop_map map;
};

/* How the instructions under an entry patch run instead. */
struct displaced_code {
    uint8_t is_call; /* the patch is a call one byte longer, in place of a call that ends there */
    struct moved_code code; /* the instructions, and a jump to the rest */
};

struct thread_registers {
    struct user_regs_struct user;
};

/* What a thread in a remote call needs to go on by itself. The call's code knows the order. */
struct saved_thread {
    uint64_t signal_mask, flags, sp, pc, has_red_zone, rcx, rbx;
    uint64_t others[13];
};

/* Of the code before and around the pc, for stopped_is_between_steps. */
enum { STOPPED_BYTES_BEFORE = 7, STOPPED_BYTES_AROUND = STOPPED_BYTES_BEFORE + 3 };
