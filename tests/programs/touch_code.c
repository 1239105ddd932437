/* Preloaded: writes to the program's code before it starts, as a debugger would. */
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>

__attribute__((constructor)) static void touch(void)
{
    volatile char *entry = (char *)getauxval(AT_ENTRY);
    void *page = (void *)((uintptr_t)entry & -(uintptr_t)4096);
    mprotect(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
    *entry = *entry;
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
}
