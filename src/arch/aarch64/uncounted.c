/* Exact counting needs a register that leads to each thread's own countdowns, and arm64 has none to
 * spare. So ARCH_COUNTS_SITES is false: no site is recognised, and no plan holds one. */
#include "arch/planning.h"
#include "arch/surveying.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter)

bool site_match(const struct span *code, uint32_t return_address, unsigned words,
                uint8_t young_limit_offset, struct matched_site *out)
{
    return false;
}

bool loop_plan(const struct span *code, const struct matched_site *site, struct moved_loop *out)
{
    return false;
}

bool entry_patch_plan_c_call(const struct span *code, uint32_t address, size_t size,
                             uint8_t young_ptr_offset, struct entry_patch *out)
{
    return false;
}

bool entry_patch_plan_return_to_c(const struct span *code, uint32_t address, size_t size,
                                  uint8_t young_ptr_offset, struct entry_patch *out)
{
    return false;
}

struct code_use *function_list_uses(const struct span *code, uint32_t address, size_t size)
{
    return NULL;
}

bool site_switch(uint8_t *at, const struct site_patch *site, bool to_patched)
{
    return false;
}

struct loop_place loop_copy_place(const void *bytes, uintptr_t pc)
{
    return (struct loop_place){0};
}

void trampoline_write_common(const struct trampoline_context *context, void (*slow_path)(void))
{
}

void trampoline_write(const struct trampoline_context *context, uint8_t *at,
                      const struct trampoline *trampoline)
{
    __builtin_trap();
}

bool trampoline_follows_subtraction(const struct trampoline *trampoline)
{
    __builtin_trap();
}

const uint8_t *trampoline_exit(const uint8_t *common)
{
    __builtin_trap();
}

void loop_copy_write(const struct trampoline_context *context, uint8_t *place,
                     const struct moved_loop *loop, uint32_t countdown)
{
    __builtin_trap();
}

// NOLINTEND(misc-unused-parameters, readability-non-const-parameter)
