#include "agent/host/host.h"

#include "agent/host/code_map.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

/* Before glibc 2.34 these are in libdl, which every OCaml program has; the last came in 2.35. */
#pragma weak dlsym
#pragma weak dlerror
#pragma weak dlinfo
#pragma weak _dl_find_object

void *host_find_symbol(const char *name)
{
    if (!dlsym)
        return NULL;
    int saved_errno = errno;
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        dlerror(); /* or the program would find our error there */
    errno = saved_errno;
    return address;
}

struct search {
    uintptr_t address;
    size_t passed_objects;
    struct host_object object;
    struct host_thread_locals locals;
};

static int search_object(struct dl_phdr_info *object, size_t info_bytes, void *context)
{
    (void)info_bytes;
    struct search *search = context;
    const char *path = search->passed_objects++ ? object->dlpi_name : "";
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            search->object = (struct host_object){path, object->dlpi_addr};
        if (segment->p_type == PT_TLS &&
            search->address - (uintptr_t)object->dlpi_tls_data < segment->p_memsz)
            search->locals = (struct host_thread_locals){object->dlpi_tls_data, segment->p_memsz};
    }
    return search->object.path || search->locals.start;
}

static struct search search_for(const void *address)
{
    struct search search = {.address = (uintptr_t)address};
    if (address)
        dl_iterate_phdr(search_object, &search);
    return search;
}

struct host_object host_object_at(const void *address)
{
    return search_for(address).object;
}

struct host_thread_locals host_thread_locals_around(const void *address)
{
    return search_for(address).locals;
}

struct host_object host_object_of_handle(void *handle)
{
    struct link_map *loaded = NULL;
    dlinfo(handle, RTLD_DI_LINKMAP, &loaded);
    return loaded ? (struct host_object){loaded->l_name, loaded->l_addr} : (struct host_object){0};
}

static struct code_map surveyed;

static int survey_object(struct dl_phdr_info *object, size_t info_bytes, void *context)
{
    (void)info_bytes, (void)context;
    struct code_map_entry *entry = &surveyed.entries[surveyed.count];
    *entry = (struct code_map_entry){.start = UINT64_MAX, .bias = object->dlpi_addr};
    strncpy(entry->path, surveyed.count ? object->dlpi_name : "", sizeof entry->path - 1);
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uint64_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            entry->start = MIN(entry->start, start);
            entry->end = MAX(entry->end, start + segment->p_memsz);
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            entry->unwind_index = start;
        }
    }
    return ++surveyed.count == COUNT_OF(surveyed.entries);
}

void host_survey_code(void)
{
    surveyed.count = 0;
    if (!_dl_find_object)
        dl_iterate_phdr(survey_object, NULL);
}

bool host_find_code(uintptr_t address, struct host_code *out)
{
    if (!_dl_find_object)
        return code_map_find(&surveyed, address, out);
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *out = (struct host_code){{found.dlfo_link_map->l_name, found.dlfo_link_map->l_addr},
                              (uintptr_t)found.dlfo_map_start,
                              (uintptr_t)found.dlfo_map_end,
                              (uintptr_t)found.dlfo_eh_frame};
    return true;
}
