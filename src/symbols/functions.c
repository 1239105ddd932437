#include "symbols/functions.h"

#include "base/containers.h"

#include <string.h>

static struct span find_tables(const struct elf_file *file)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names))
        return (struct span){0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const char *name = header ? elf_strptr(file->elf, names, header->sh_name) : NULL;
        const uint8_t *bytes = name && strcmp(name, ".eh_frame") == 0
                                   ? elf_file_bytes_at(file, header->sh_addr, header->sh_size)
                                   : NULL;
        if (bytes)
            return (struct span){bytes, header->sh_addr, header->sh_size, NULL};
    }
    return (struct span){0};
}

/* Assemblers give a function's start as a 32-bit distance. In any other form it falls outside the
 * code, and is left out. */
struct unwound_function *functions_list(const struct elf_file *file)
{
    struct {
        uint32_t length, common_entry;
        int32_t distance;
        uint32_t size;
    } head;
    struct span tables = find_tables(file);
    struct unwound_function *found = NULL, *sorted = NULL;
    struct addressed *order = NULL;
    const uint8_t *bytes;
    for (uint64_t at = tables.address; (bytes = span_at(&tables, at, sizeof head));
         at += sizeof head.length + head.length) {
        memcpy(&head, bytes, sizeof head);
        uint64_t start = at + 2 * sizeof(uint32_t) + (uint64_t)head.distance;
        if (head.length && head.common_entry && head.size &&
            span_at(&file->code, start, head.size)) {
            arrput(order, ((struct addressed){(uint32_t)start, (uint32_t)arrlenu(found)}));
            arrput(found, ((struct unwound_function){(uint32_t)start, head.size, (uint32_t)at}));
        }
    }
    address_order_sort(order, arrlenu(order));
    arreach (each, order)
        arrput(sorted, found[each->item]);
    arrfree(found);
    arrfree(order);
    return sorted;
}
