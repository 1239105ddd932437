/* Reads this process's memory at addresses that may be anything, without a fault. */
#pragma once

#include "base/system_call.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* No CPU has smaller pages. */
enum { PEEK_PAGE_BYTES = 4096 };

/* The pages found readable. Start from zeros, and again once the thread has run other code. */
struct peek {
    uintptr_t pages[16];
};

/* The kernel copies the new mask before it looks at the operation, which is invalid, so this tells
 * EFAULT from EINVAL and does nothing. No sandbox that runs OCaml forbids it.  */
static inline bool peek_page(struct peek *peek, uintptr_t address)
{
    uintptr_t page = address / PEEK_PAGE_BYTES, *known = &peek->pages[page % 16];
    if (page == 0)
        return false;
    if (*known != page) {
        if (system_call(SYS_rt_sigprocmask, -1L, page * PEEK_PAGE_BYTES, NULL, 8L) != -EINVAL)
            return false;
        *known = page;
    }
    return true;
}

/* `size` is at most a page. */
static inline bool peek_bytes(struct peek *peek, uintptr_t address, void *out, size_t size)
{
    if (!peek_page(peek, address) || !peek_page(peek, address + size - 1))
        return false;
    memcpy(out, (const void *)address, size);
    return true;
}

/* 0 if it cannot be read. */
static inline uintptr_t peek_word(struct peek *peek, uintptr_t address)
{
    uintptr_t word = 0;
    peek_bytes(peek, address, &word, sizeof word);
    return word;
}
