#include "base/memory.h"

#include "base/macros.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

void memory_run_out(void)
{
    fputs("gcblame: out of memory\n", stderr);
    _exit(125);
}

static void *checked(void *block)
{
    if (!block)
        memory_run_out();
    return block;
}

void *memory_zeroed(size_t count, size_t size_bytes)
{
    return checked(calloc(count ? count : 1, size_bytes));
}

void *memory_resize(void *block, size_t size_bytes)
{
    return checked(realloc(block, size_bytes ? size_bytes : 1));
}

void *memory_resident(size_t size_bytes)
{
    void *block = memory_resize(NULL, size_bytes);
    uintptr_t start = (uintptr_t)block - (uintptr_t)block % (uintptr_t)getpagesize();
    madvise((void *)start, (uintptr_t)block + size_bytes - start, MADV_POPULATE_WRITE);
    return block;
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
