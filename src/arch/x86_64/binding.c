/* The C side of stubs.S. A thread's stub state is the base of its %gs segment. */
#include "arch/stubs.h"
#include "base/system_call.h"

#include <asm/prctl.h>
#include <stddef.h>

_Static_assert(offsetof(struct stub_state, known_callers) == KNOWN_CALLERS &&
                   sizeof(struct known_caller) == 32,
               "as the stubs expect");

void stub_c_call_young_ptr_0(void);
void stub_c_call_young_ptr_8(void);
extern const char stub_c_return_0[], stub_c_return_8[];

bool stubs_bind(const struct stub_state *state)
{
    return system_call(SYS_arch_prctl, ARCH_SET_GS, state) == 0;
}

const void *stubs_bound(void)
{
    const void *state = NULL;
    system_call(SYS_arch_prctl, ARCH_GET_GS, &state);
    return state;
}

uintptr_t site_registers_patch_end(const struct site_registers *registers)
{
    return *(const uintptr_t *)registers->sp;
}

char *site_registers_sp(const struct site_registers *registers)
{
    return registers->sp + RETURN_ADDRESS_BYTES;
}

void *stub_c_call(unsigned young_ptr_offset)
{
    return young_ptr_offset ? stub_c_call_young_ptr_8 : stub_c_call_young_ptr_0;
}

bool stub_is_c_return(uintptr_t pc)
{
    return pc == (uintptr_t)stub_c_return_0 || pc == (uintptr_t)stub_c_return_8;
}

long stub_system_call(long number, const long arguments[6])
{
    register long r10 __asm__("r10") = arguments[3];
    register long r8 __asm__("r8") = arguments[4];
    register long r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                       "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* Debuggers and unwinders know a signal's frame by exactly these bytes. */
void stub_return_from_signal(void);
__asm__(".pushsection .text\n"
        ".globl stub_return_from_signal; .hidden stub_return_from_signal\n"
        "nop\n"
        "stub_return_from_signal: movq $15, %rax; syscall\n"
        ".popsection");

signal_restorer *stub_signal_restorer(void)
{
    return stub_return_from_signal;
}
