#include "arch/stubs.h"

.macro FUNCTION name
        .globl  \name
        .hidden \name
        .type   \name, @function
        .p2align 4
\name:
        .cfi_startproc
.endm

.macro END name
        .cfi_endproc
        .size   \name, . - \name
.endm

/* Leaves the old stack pointer on top of the slow stack. */
.macro ENTER_SLOW_STACK
        movq    %rsp, %gs:STUBS_SCRATCH
        movq    %gs:STUBS_SLOW_STACK, %rsp
        pushq   %gs:STUBS_SCRATCH
.endm

/* For CPU samples: the old stack pointer is this far above the present one. */
.macro CFI_OLD_STACK_AT offset
        .cfi_escape 0x0f, 4, 0x77, (\offset) & 0x7f | 0x80, (\offset) >> 7, 0x06
.endm

        .text

/* %r11 holds where to go on from. OCaml uses only the low half of an xmm register. */
FUNCTION stub_site_slow_path
        .cfi_undefined %rip
        cmpq    $0, %gs:STUBS_SLOW_STACK
        je      1f
        ENTER_SLOW_STACK
        .irp    register, r11, r15, rax, rcx, rdx, rsi, rdi, r8, r9, r10
        pushq   %\register
        .endr
        leaq    64(%rsp), %rsi                  /* struct site_registers */
        subq    $(16 * 8 + 8), %rsp
        CFI_OLD_STACK_AT (27 * 8)
        .cfi_escape 0x10, 16, 3, 0x77, (26 * 8) & 0x7f | 0x80, (26 * 8) >> 7 /* %rip is in %r11's slot */
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movsd   %xmm\n, 8 * \n(%rsp)
        .endr
        movq    %gs:STUBS_SELF, %rdi
        call    stubs_on_countdown
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movsd   8 * \n(%rsp), %xmm\n
        .endr
        addq    $(16 * 8 + 8), %rsp
        .cfi_undefined %rip
        .irp    register, r10, r9, r8, rdi, rsi, rdx, rcx, rax, r15, r11, rsp
        popq    %\register
        .endr
1:      jmp     *%r11
END stub_site_slow_path

/* C has lowered the allocation pointer by %r11 bytes, to %r10. Charges that to the caller, unless it
 * is not a known one or is due for a sample. */
.macro CHARGE_KNOWN_CALLER otherwise
        movq    %r12, %rdx
        movq    %gs:STUBS_FIBER, %rcx
        jrcxz   4f
        movq    (%rcx), %rcx                    /* the fiber */
        movq    (%rcx), %rcx                    /* its saved sp */
        addq    %gs:STUBS_FIBER_PC_OFFSET, %rcx
        movq    (%rcx), %rdx
4:      movl    %edx, %ecx
        andl    $(KNOWN_CALLER_COUNT - 1), %ecx
        shll    $5, %ecx
        cmpq    %gs:KNOWN_CALLERS(%rcx), %rdx
        jne     \otherwise
        shrq    $3, %r11
        cmpq    %gs:KNOWN_CALLERS + 8(%rcx), %r11
        ja      \otherwise
        subq    %r11, %gs:KNOWN_CALLERS + 8(%rcx)
        movq    %gs:KNOWN_CALLERS + 16(%rcx), %rcx
        addq    %r11, (%rcx)
        movq    %r10, %gs:STUBS_YOUNG_MARK
.endm

/* %rax holds the C function. The return address waits in %r12, which OCaml gives up at such a call
 * and C preserves, so that arguments on the stack stay where the function expects them. */
.macro C_CALL young_ptr
FUNCTION stub_c_call_young_ptr_\young_ptr
        movq    %r15, \young_ptr(%r14)
        movq    %r15, %gs:STUBS_YOUNG_MARK
        popq    %r12
        .cfi_def_cfa_offset 0
        .cfi_register %rip, %r12
        call    *%rax
        .globl  stub_c_return_\young_ptr
        .hidden stub_c_return_\young_ptr
stub_c_return_\young_ptr:
        movq    %gs:STUBS_MAJOR_WORDS, %r10
        movq    (%r10), %r10
        cmpq    %gs:STUBS_MAJOR_WORDS_SEEN, %r10
        jne     2f
        movq    \young_ptr(%r14), %r10
        movq    %gs:STUBS_YOUNG_MARK, %r11
        subq    %r10, %r11
        jnz     3f
1:      pushq   %r12
        .cfi_def_cfa_offset 8
        ret
        .cfi_def_cfa_offset 0
3:      CHARGE_KNOWN_CALLER 2f
        jmp     1b
        .cfi_undefined %rip
2:      cmpq    $0, %gs:STUBS_SLOW_STACK
        je      1b
        ENTER_SLOW_STACK
        pushq   %rax
        subq    $16, %rsp
        CFI_OLD_STACK_AT 24
        .cfi_register %rip, %r12
        movsd   %xmm0, (%rsp)
        movq    %gs:STUBS_SELF, %rdi
        call    stubs_on_c_allocation
        movsd   (%rsp), %xmm0
        addq    $16, %rsp
        .cfi_undefined %rip
        popq    %rax
        popq    %rsp
        jmp     1b
END stub_c_call_young_ptr_\young_ptr
.endm

        C_CALL  0
        C_CALL  8

/* The original has no room for a patch at its call, so it is given another function to call. The
 * real one waits in a register that holds no argument, and that the original leaves alone. */
FUNCTION stub_c_call_stack_args
        movq    %rax, %xmm15
        leaq    1f(%rip), %rax
        jmp     *stub_original_c_call_stack_args(%rip)
1:      movq    %xmm15, %rax
        jmp     stub_c_call_young_ptr_8
END stub_c_call_stack_args

FUNCTION stub_return_to_c
        .cfi_undefined %rip
        movq    %r15, %gs:STUBS_YOUNG_MARK
        jmp     *stub_original_return_to_c(%rip)
END stub_return_to_c

        .bss
        .globl  stub_original_return_to_c
        .hidden stub_original_return_to_c
        .p2align 3
stub_original_return_to_c:
        .zero   8

        .globl  stub_original_c_call_stack_args
        .hidden stub_original_c_call_stack_args
        .p2align 3
stub_original_c_call_stack_args:
        .zero   8

        .section .note.GNU-stack, "", @progbits
