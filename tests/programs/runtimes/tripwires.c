/* Notes which of the agent's wrappers and hooks the runtime reaches. $TRIPWIRES names the runtime's
 * functions and hooks. The file $TRIPPED has a byte for each, which becomes ARMED if the agent has
 * taken it over, and REACHED once control has passed that way. */
#define _GNU_SOURCE
#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, CALL = 0xe8, JUMP = 0xe9, ARMED = 'a', REACHED = 'r' };

/* movb $REACHED, flag(%rip); jmp *target(%rip). It touches no register and no stack. */
struct __attribute__((packed)) tripwire {
    uint8_t store[2];
    int32_t flag;
    uint8_t value, jump[6];
    void *target;
};

static _Alignas(PAGE) uint8_t flags[PAGE];
static _Alignas(PAGE) struct tripwire tripwires[256];

static void unprotect(void *start, size_t size)
{
    size_t before = (uintptr_t)start % PAGE;
    assert(!mprotect((char *)start - before, before + size, PROT_READ | PROT_WRITE | PROT_EXEC));
}

static void *arm(size_t number, void *target)
{
    struct tripwire *wire = &tripwires[number];
    *wire = (struct tripwire){
        {0xc6, 0x05}, (int32_t)(&flags[number] - wire->jump), REACHED, {0xff, 0x25}, target};
    if (!flags[number])
        flags[number] = ARMED;
    return wire;
}

static void arm_hook(size_t number, void **hook)
{
    Dl_info holder;
    if (*hook && dladdr(*hook, &holder) && strstr(holder.dli_fname, "gcblame-agent"))
        *hook = arm(number, *hook);
}

/* A wrapped function differs from its file, first of all by a jump, or by a prefix and a call. */
static void arm_function(size_t number, uint8_t *code, int executable)
{
    Dl_info holder;
    const Elf64_Sym *symbol;
    uint8_t stored[1024];
    assert(dladdr1(code, &holder, (void **)&symbol, RTLD_DL_SYMENT));
    if (strstr(holder.dli_fname, "libc.so")) /* only a static program has these wrapped */
        return;
    size_t size = symbol->st_size < sizeof stored ? symbol->st_size : sizeof stored, same = 0;
    assert(pread(executable, stored, size, (off_t)symbol->st_value) == (ssize_t)size);
    while (same < size && code[same] == stored[same])
        same++;
    if (same == size)
        return;
    uint8_t *jump = code[0] == JUMP ? code : code + same + (code[same] != JUMP);
    assert(*jump == JUMP || *jump == CALL);
    int32_t distance;
    memcpy(&distance, jump + 1, sizeof distance);
    distance = (int32_t)((uint8_t *)arm(number, jump + 5 + distance) - (jump + 5));
    unprotect(jump, 5);
    memcpy(jump + 1, &distance, sizeof distance);
}

/* After the agent has started, and before the runtime does. */
__attribute__((constructor)) static void arm_all(void)
{
    int tripped = open(getenv("TRIPPED"), O_RDWR), executable = open("/proc/self/exe", O_RDONLY);
    assert(mmap(flags, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, tripped, 0) == flags);
    unprotect(tripwires, sizeof tripwires);
    char *names = strdup(getenv("TRIPWIRES"));
    size_t number = 0;
    for (char *name; (name = strsep(&names, " ")); number++) {
        void *address = dlsym(RTLD_DEFAULT, name);
        if (address && strstr(name, "_hook"))
            arm_hook(number, address);
        else if (address)
            arm_function(number, address, executable);
    }
}
