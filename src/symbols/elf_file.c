#include "symbols/elf_file.h"

#include "arch/arch.h"
#include "base/containers.h"
#include "base/macros.h"

#include <ctype.h>
#include <string.h>

/* The segment's bytes in the file, or NULL if they are not all there. */
static const uint8_t *segment_bytes(const struct elf_file *file, const Elf64_Phdr *segment)
{
    size_t size;
    const char *bytes = elf_rawfile(file->elf, &size);
    bool is_whole =
        bytes && segment->p_offset <= size && segment->p_filesz <= size - segment->p_offset;
    return is_whole ? (const uint8_t *)bytes + segment->p_offset : NULL;
}

static const Elf64_Phdr *segments(const struct elf_file *file, size_t *count)
{
    const Elf64_Phdr *first = elf64_getphdr(file->elf);
    if (!first || elf_getphdrnum(file->elf, count) != 0)
        *count = 0;
    return first;
}

static bool read_segments(struct elf_file *file, struct error *err)
{
    size_t count;
    const Elf64_Phdr *segment = segments(file, &count);
    file->loaded_start = UINT64_MAX;
    for (; count > 0; count--, segment++) {
        file->is_dynamic |= segment->p_type == PT_INTERP;
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_vaddr > ELF_MAX_LOADED_BYTES ||
            segment->p_memsz > ELF_MAX_LOADED_BYTES - segment->p_vaddr)
            return error_set(err, "its code and data are over the limit of 1 GB");
        if (segment->p_filesz > segment->p_memsz || !segment_bytes(file, segment))
            return error_set(err, "its file is cut short");
        file->loaded_start = MIN(file->loaded_start, segment->p_vaddr);
        file->loaded_end = MAX(file->loaded_end, segment->p_vaddr + segment->p_memsz);
        if (segment->p_flags & PF_X && segment->p_filesz > file->code.size) {
            file->code = (struct span){segment_bytes(file, segment), segment->p_vaddr,
                                       segment->p_filesz, NULL};
            file->code_offset = segment->p_offset;
        }
    }
    return file->code.size > 0 || error_set(err, "its file holds no code");
}

static void *copy_with_end(const void *bytes, size_t size)
{
    char *copy = memory_resident(size + 1);
    copy[size] = '\0';
    return size ? memcpy(copy, bytes, size) : copy;
}

static void *copy_section(Elf_Scn *section, size_t *size)
{
    const Elf_Data *data = elf_getdata(section, NULL);
    *size = data && data->d_buf ? data->d_size : 0;
    return copy_with_end(*size ? data->d_buf : NULL, *size);
}

static bool is_of_ocaml_unit(const char *name)
{
    return strncmp(name, "caml", 4) == 0 && isupper((unsigned char)name[4]);
}

static void read_symbols(struct elf_file *file)
{
    for (Elf_Scn *section = NULL; !file->symbols && (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || header->sh_type != SHT_DYNSYM)
            continue;
        file->symbols = copy_section(section, &file->symbol_count);
        file->symbol_count /= sizeof *file->symbols;
        file->names = copy_section(elf_getscn(file->elf, header->sh_link), &file->names_bytes);
    }
    for (size_t i = 0; i < file->symbol_count; i++) {
        const char *name = elf_file_symbol_name(file, &file->symbols[i]);
        if (file->symbols[i].st_shndx != SHN_UNDEF && !is_of_ocaml_unit(name))
            shput(file->by_name, name, i);
    }
}

bool elf_file_open(struct elf_file *out, int descriptor, struct error *err)
{
    elf_version(EV_CURRENT);
    *out = (struct elf_file){.elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL)};
    const Elf64_Ehdr *header = out->elf ? elf64_getehdr(out->elf) : NULL;
    /* libelf hands out pointers into the file, aligned or not. */
    bool ok = header && header->e_machine == ARCH_ELF_MACHINE &&
                      (header->e_phoff | header->e_shoff) % sizeof(Elf64_Off) == 0
                  ? read_segments(out, err)
                  : error_set(err, "it is not an " ARCH_NAME " ELF file");
    if (ok)
        read_symbols(out);
    else
        elf_file_close(out);
    return ok;
}

void elf_file_detach(struct elf_file *file)
{
    elf_end(file->elf);
    file->elf = NULL;
    file->code.bytes = NULL;
}

void elf_file_close(struct elf_file *file)
{
    elf_file_detach(file);
    free(file->symbols);
    free(file->names);
    shfree(file->by_name);
    arrfree(file->by_address);
    *file = (struct elf_file){0};
}

const char *elf_file_symbol_name(const struct elf_file *file, const Elf64_Sym *symbol)
{
    return file->names + MIN(symbol->st_name, file->names_bytes);
}

struct elf_symbol elf_file_find(struct elf_file *file, const char *name)
{
    ptrdiff_t at = name ? shgeti(file->by_name, name) : -1;
    const Elf64_Sym *symbol = at < 0 ? NULL : &file->symbols[file->by_name[at].value];
    if (!symbol || symbol->st_value > file->loaded_end || symbol->st_size > file->loaded_end)
        return (struct elf_symbol){0};
    return (struct elf_symbol){symbol->st_value, symbol->st_size};
}

const Elf64_Sym *elf_file_function_around(struct elf_file *file, uint64_t address)
{
    if (!file->by_address) {
        arrsetcap(file->by_address, file->symbol_count + 1);
        for (size_t i = 0; i < file->symbol_count; i++) {
            const Elf64_Sym *symbol = &file->symbols[i];
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size &&
                symbol->st_shndx != SHN_UNDEF)
                arrput(file->by_address,
                       ((struct addressed){(uint32_t)symbol->st_value, (uint32_t)i}));
        }
        address_order_sort(file->by_address, arrlenu(file->by_address));
    }
    const struct addressed *found =
        address_order_find(file->by_address, arrlenu(file->by_address), address);
    if (!found || address - found->address >= file->symbols[found->item].st_size)
        return NULL;
    return &file->symbols[found->item];
}

const char *elf_file_function_at(struct elf_file *file, uint64_t address)
{
    const Elf64_Sym *symbol = elf_file_function_around(file, address);
    const char *name = symbol ? elf_file_symbol_name(file, symbol) : "";
    return *name ? name : NULL;
}

static void apply_relocations(const struct elf_file *file, uint8_t *bytes, const struct span *data)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const Elf_Data *table =
            header && header->sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
        if (!table || !table->d_buf)
            continue;
        const Elf64_Rela *entry = table->d_buf;
        for (size_t left = table->d_size / sizeof *entry; left > 0; left--, entry++) {
            uint64_t offset = entry->r_offset - data->address;
            if (ELF64_R_TYPE(entry->r_info) == ARCH_RELATIVE_RELOCATION && offset < data->size &&
                data->size - offset >= sizeof entry->r_addend)
                memcpy(bytes + offset, &entry->r_addend, sizeof entry->r_addend);
        }
    }
}

const Elf64_Phdr *elf_file_data_segment(const struct elf_file *file)
{
    size_t count;
    const Elf64_Phdr *segment = segments(file, &count), *largest = NULL;
    for (; count > 0; count--, segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
            (!largest || segment->p_filesz > largest->p_filesz))
            largest = segment;
    return largest;
}

/* A linker does the same for all, so the first tells. */
bool elf_file_holds_pointers_in_place(const struct elf_file *file)
{
    const Elf64_Phdr *segment = elf_file_data_segment(file);
    struct span data = {segment_bytes(file, segment), segment->p_vaddr, segment->p_filesz, NULL};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const Elf_Data *table =
            header && header->sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
        const Elf64_Rela *entry = table ? table->d_buf : NULL;
        for (size_t left = entry ? table->d_size / sizeof *entry : 0; left > 0; left--, entry++) {
            const uint8_t *stored = span_at(&data, entry->r_offset, sizeof entry->r_addend);
            if (stored && ELF64_R_TYPE(entry->r_info) == ARCH_RELATIVE_RELOCATION)
                return memcmp(stored, &entry->r_addend, sizeof entry->r_addend) == 0;
        }
    }
    return true;
}

struct span elf_file_load_data(const struct elf_file *file)
{
    const Elf64_Phdr *largest = elf_file_data_segment(file);
    if (!largest)
        return (struct span){.bytes = memory_zeroed(1, 1)};

    uint8_t *bytes = copy_with_end(segment_bytes(file, largest), largest->p_filesz);
    struct span data = {bytes, largest->p_vaddr, largest->p_filesz, NULL};
    apply_relocations(file, bytes, &data);
    return data;
}
