/* What arch/arch.h needs of arm64. */
#pragma once

#include <elf.h>
#include <linux/audit.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

#define ARCH_NAME "arm64"
#define ARCH_SECCOMP_MACHINE AUDIT_ARCH_AARCH64
#define ARCH_KERNEL_CLOCK "__kernel_clock_gettime"

/* Earlier ones keep the minor heap's limit in a register, and the domain state in another. */
#define ARCH_OLDEST_OCAML "4.13"

/* See uncounted.c. */
#define ARCH_COUNTS_SITES false
#define ARCH_STUB_BINDING "a register that gcblame needs"

enum {
    ARCH_ELF_MACHINE = EM_AARCH64,
    ARCH_RELATIVE_RELOCATION = R_AARCH64_RELATIVE,
    SMALLEST_PAGE_BYTES = 4 << 10,
    LARGEST_PAGE_BYTES = 64 << 10,
};

/* Of OCaml's frames. The bits above hold the mark of one that the collector has scanned. */
#define RETURN_ADDRESS_MASK ((1ULL << 48) - 1)

/* C signs its return addresses, in bits that only the CPU knows. Older CPUs skip this xpaclri. */
static inline uintptr_t return_address_of(uintptr_t saved)
{
    register uintptr_t link __asm__("x30") = saved;
    __asm__("hint #7" : "+r"(link));
    return link & RETURN_ADDRESS_MASK;
}

#define ARCH_CHECKS_STACK_FOR_GC false

/* OCaml's stacks: runtime/arm64.S and caml/stack.h. */
enum {
    RETURN_ADDRESS_BYTES = 8, /* just below a frame; its callee has stored it there */
    FRAME_POINTER_BYTES = 8,
    STACK_ENTRY_LINK_BYTES = 16,
    STACK_BOUNDARY_BYTES = 32,
    GROW_FIBER_PUSHED_BYTES = 8,
};

/* As DWARF numbers them. */
enum {
    REGISTER_TRAP = 26,
    REGISTER_ALLOCATION = 27,
    REGISTER_LINK = 30,
    REGISTER_SP,
    REGISTER_PC,
    REGISTER_COUNT,
};

enum {
    COUNTDOWN_SHIFT = 4,
    TRAMPOLINE_BYTES = 64,
    TRAMPOLINE_COMMON_BYTES = 64,
    LOOP_COPY_BYTES = 64,
    ENTRY_PATCH_MAX_BYTES = 4,
    ENTRY_SLOT_BYTES = 64,
};

struct trampoline {
    uint64_t unused;
};

struct moved_loop {
    uint64_t unused;
};

/* An entry patch displaces one instruction. */
struct displaced_code {
    uint32_t instruction;
};

/* A system call, as /proc showed it while the thread was still waiting there. */
struct seen_call {
    uint64_t number, arguments[6], sp, pc;
    uint64_t sleeps; /* how often the thread had given up the CPU */
};

struct thread_registers {
    struct user_regs_struct user;
    struct user_fpsimd_struct floats;
    uint64_t thread_pointer;
    uint32_t instruction; /* at the pc */
    struct seen_call seen;
};

/* No branch leads back without using up a register, so a thread goes back as from a signal handler.
 * This is the ucontext of the kernel's frame. */
struct saved_thread {
    uint64_t flags, link, stack_start, stack_flags, stack_bytes;
    uint64_t signal_mask, unused[16];
    uint64_t fault_address;
    struct user_regs_struct user;
    _Alignas(16) uint32_t floats_magic;
    uint32_t floats_bytes, status, control;
    __uint128_t vectors[32];
    uint64_t end[2];
};

enum { STOPPED_BYTES_BEFORE = 8, STOPPED_BYTES_AROUND = STOPPED_BYTES_BEFORE + 4 };
