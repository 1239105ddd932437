/* The agent's side of uncounted.c: no thread is bound, and nothing leads to a stub. */
#include "arch/stubs.h"

#include <stddef.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

void *stub_original_c_call_stack_args, *stub_original_return_to_c;

void stub_site_slow_path(void)
{
    __builtin_trap();
}

void stub_c_call_stack_args(void) __attribute__((alias("stub_site_slow_path")));
void stub_return_to_c(void) __attribute__((alias("stub_site_slow_path")));

bool stubs_bind(const struct stub_state *state)
{
    return false;
}

const void *stubs_bound(void)
{
    return NULL;
}

void *stub_c_call(unsigned young_ptr_offset)
{
    return NULL;
}

bool stub_is_c_return(uintptr_t pc)
{
    return false;
}

uintptr_t site_registers_patch_end(const struct site_registers *registers)
{
    __builtin_trap();
}

char *site_registers_sp(const struct site_registers *registers)
{
    __builtin_trap();
}

// NOLINTEND(misc-unused-parameters)
