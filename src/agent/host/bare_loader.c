#include "agent/host/bare.h"
#include "agent/host/code_map.h"

#include <link.h>
#include <string.h>

struct surroundings gcblame_surroundings;

Elf64_Phdr bare_own_segment(uint32_t type)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)BARE_AGENT_ADDRESS;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(BARE_AGENT_ADDRESS + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment = segments[i];
        segment.p_vaddr += BARE_AGENT_ADDRESS;
        if (segment.p_type == type)
            return segment;
    }
    return (Elf64_Phdr){0};
}

static uint64_t dynamic_entry(int64_t tag)
{
    const Elf64_Dyn *entry = (const Elf64_Dyn *)bare_own_segment(PT_DYNAMIC).p_vaddr;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_un.d_val;
}

void bare_run_array(int64_t address_tag, int64_t size_tag)
{
    void (**functions)(void) = (void *)(BARE_AGENT_ADDRESS + dynamic_entry(address_tag));
    for (size_t i = 0; i < dynamic_entry(size_tag) / sizeof *functions; i++)
        functions[i]();
}

void host_settle(void)
{
    static bool is_settled;
    if (!is_settled)
        bare_run_array(DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
    is_settled = true;
}

void *host_find_symbol(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(gcblame_surroundings.symbols); i++) {
        const struct told_symbol *symbol = &gcblame_surroundings.symbols[i];
        uintptr_t base = symbol->is_thread_local ? (uintptr_t)__builtin_thread_pointer() : 0;
        if (strlen(name) == strlen(symbol->name) && memcmp(name, symbol->name, strlen(name)) == 0)
            return (void *)(base + symbol->address);
    }
    return NULL;
}

struct host_object host_object_at(const void *address)
{
    struct host_code code = {0};
    host_find_code((uintptr_t)address, &code);
    return code.object;
}

/* In glibc and in musl, a handle begins as a link map does. */
struct host_object host_object_of_handle(void *handle)
{
    const struct link_map *loaded = handle;
    return (struct host_object){loaded->l_name, loaded->l_addr};
}

struct host_thread_locals host_thread_locals_around(const void *address)
{
    (void)address;
    return (struct host_thread_locals){(char *)__builtin_thread_pointer() +
                                           gcblame_surroundings.locals_offset,
                                       gcblame_surroundings.locals_bytes};
}

void host_survey_code(void)
{
}

bool host_find_code(uintptr_t address, struct host_code *out)
{
    return code_map_find(&gcblame_surroundings.code, address, out);
}
