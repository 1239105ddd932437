/* The kernel's, which need not be that of the machine that built gcblame. A plan tells the agent.
 */
#pragma once

#include <stdint.h>
#include <unistd.h>

static inline size_t page_bytes(void)
{
    return (size_t)getpagesize();
}

static inline uintptr_t page_start(uintptr_t address)
{
    return address - address % page_bytes();
}
