#include "symbols/debug_file.h"

#include "base/containers.h"

#include <dwarf.h>
#include <string.h>
#include <unistd.h>

void debug_file_open(struct debug_file *out, int descriptor)
{
    elf_version(EV_CURRENT);
    *out = (struct debug_file){.descriptor = descriptor,
                               .elf = elf_begin(descriptor, ELF_C_READ, NULL)};
}

void debug_file_close(struct debug_file *file)
{
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    arrfree(file->by_address);
}

static Elf_Scn *find_section(Elf *elf, uint32_t type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_type == type)
            return section;
    }
    return NULL;
}

static void read_symbols(struct debug_file *file)
{
    file->has_read_symbols = true;
    Elf_Scn *section = find_section(file->elf, SHT_SYMTAB);
    if (!section)
        section = find_section(file->elf, SHT_DYNSYM);
    const Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !data->d_buf)
        return;
    file->symbols = data->d_buf;
    file->names_section = elf64_getshdr(section)->sh_link;
    for (size_t i = 0; i < data->d_size / sizeof *file->symbols; i++) {
        const Elf64_Sym *symbol = &file->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size &&
            symbol->st_shndx != SHN_UNDEF && symbol->st_value <= UINT32_MAX)
            arrput(file->by_address, ((struct addressed){(uint32_t)symbol->st_value, (uint32_t)i}));
    }
    address_order_sort(file->by_address, arrlenu(file->by_address));
}

static const struct addressed *find_symbol(struct debug_file *file, uint64_t address)
{
    if (!file->has_read_symbols)
        read_symbols(file);
    const struct addressed *found =
        address_order_find(file->by_address, arrlenu(file->by_address), address);
    return found && address - found->address < file->symbols[found->item].st_size ? found : NULL;
}

const char *debug_file_function_at(struct debug_file *file, uint64_t address)
{
    const struct addressed *found = find_symbol(file, address);
    const char *best = NULL;
    /* Of aliases, the shortest is the one that programs use: malloc, not __libc_malloc. */
    for (ptrdiff_t at = found ? found - file->by_address : -1;
         at >= 0 && file->by_address[at].address == found->address; at--) {
        const char *name = elf_strptr(file->elf, file->names_section,
                                      file->symbols[file->by_address[at].item].st_name);
        if (name && *name && (!best || strlen(name) < strlen(best)))
            best = name;
    }
    return best;
}

static struct source_line line_at(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    const char *path = dwarf_linesrc(row, NULL, NULL);
    int line = 0;
    if (!path || dwarf_lineno(row, &line) != 0 || line <= 0)
        return (struct source_line){0};
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &(Dwarf_Attribute){0}));
    size_t length = folder ? strlen(folder) : 0;
    if (length && strncmp(path, folder, length) == 0 && path[length] == '/')
        path += length + 1;
    return (struct source_line){path, (uint32_t)line};
}

struct source_line debug_file_line_at(struct debug_file *file, uint64_t address)
{
    if (!file->has_read_lines && file->elf)
        file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    file->has_read_lines = true;
    Dwarf_Die unit;
    const struct addressed *function = file->dwarf ? find_symbol(file, address) : NULL;
    if (!function || !dwarf_addrdie(file->dwarf, address, &unit))
        return (struct source_line){0};
    struct source_line here = line_at(&unit, address), start = line_at(&unit, function->address);
    bool is_own = here.file && start.file && strcmp(here.file, start.file) == 0;
    return is_own ? here : (struct source_line){0};
}
