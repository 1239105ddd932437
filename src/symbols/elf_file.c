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

const void *elf_file_bytes_at(const struct elf_file *file, uint64_t address, uint64_t size)
{
    size_t count;
    for (const Elf64_Phdr *segment = segments(file, &count); count > 0; count--, segment++) {
        uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset <= segment->p_filesz &&
            size <= segment->p_filesz - offset)
            return segment_bytes(file, segment) + offset;
    }
    return NULL;
}

static uint64_t number_at(const struct elf_file *file, uint64_t address, size_t size)
{
    uint64_t number = 0;
    const void *bytes = elf_file_bytes_at(file, address, size);
    if (bytes)
        memcpy(&number, bytes, size);
    return number;
}

const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
    size_t count;
    for (const Elf64_Phdr *segment = segments(file, &count); count > 0; count--, segment++)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

/* 0 if absent. These are what the loader goes by, so they outlast the section headers. */
static uint64_t dynamic_entry(const struct elf_file *file, uint64_t wanted)
{
    const Elf64_Phdr *table = elf_file_segment(file, PT_DYNAMIC);
    uint64_t tag = DT_NULL;
    for (uint64_t at = table ? table->p_vaddr : 0; at && (tag = number_at(file, at, 8));
         at += sizeof(Elf64_Dyn))
        if (tag == wanted)
            return number_at(file, at + 8, 8);
    return 0;
}

/* Only the hash table tells: the last symbol ends the last chain. */
static uint64_t count_exported(const struct elf_file *file)
{
    uint64_t table = dynamic_entry(file, DT_GNU_HASH), old_table = dynamic_entry(file, DT_HASH);
    if (!table)
        return old_table ? number_at(file, old_table + 4, 4) : 0;
    uint64_t bucket_count = number_at(file, table, 4), first = number_at(file, table + 4, 4);
    uint64_t buckets = table + 16 + 8 * number_at(file, table + 8, 4), last = 0;
    const uint8_t *bucket = elf_file_bytes_at(file, buckets, 4 * bucket_count);
    for (uint64_t i = 0; bucket && i < bucket_count; i++) {
        uint32_t start;
        memcpy(&start, bucket + 4 * i, sizeof start);
        last = MAX(last, start);
    }
    if (last < first)
        return first;
    for (const uint8_t *link;
         (link = elf_file_bytes_at(file, buckets + 4 * (bucket_count + last - first), 4)); last++)
        if (*link & 1)
            return last + 1;
    return 0;
}

static void keep_symbols(struct elf_file *file, const void *symbols, size_t count,
                         const void *names, size_t names_bytes)
{
    if (!symbols || !names)
        return;
    file->symbols = copy_with_end(symbols, count * sizeof *file->symbols);
    file->symbol_count = count;
    file->names = copy_with_end(names, names_bytes);
    file->names_bytes = names_bytes;
}

static void read_exported_symbols(struct elf_file *file)
{
    uint64_t count = count_exported(file), names_bytes = dynamic_entry(file, DT_STRSZ);
    keep_symbols(
        file,
        elf_file_bytes_at(file, dynamic_entry(file, DT_SYMTAB), count * sizeof *file->symbols),
        count, elf_file_bytes_at(file, dynamic_entry(file, DT_STRTAB), names_bytes), names_bytes);
}

static void read_symbol_table(struct elf_file *file)
{
    for (Elf_Scn *section = NULL; !file->symbols && (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || header->sh_type != SHT_SYMTAB)
            continue;
        const Elf_Data *symbols = elf_getdata(section, NULL);
        const Elf_Data *names = elf_getdata(elf_getscn(file->elf, header->sh_link), NULL);
        if (symbols && names)
            keep_symbols(file, symbols->d_buf, symbols->d_size / sizeof *file->symbols,
                         names->d_buf, names->d_size);
    }
}

static bool is_of_ocaml_unit(const char *name)
{
    return strncmp(name, "caml", 4) == 0 && isupper((unsigned char)name[4]);
}

static void index_symbols(struct elf_file *file)
{
    for (size_t i = 0; i < file->symbol_count; i++) {
        const char *name = elf_file_symbol_name(file, &file->symbols[i]);
        if (file->symbols[i].st_shndx != SHN_UNDEF &&
            ELF64_ST_BIND(file->symbols[i].st_info) != STB_LOCAL && !is_of_ocaml_unit(name))
            shput(file->by_name, name, i);
    }
}

static void forget_symbols(struct elf_file *file)
{
    free(file->symbols);
    free(file->names);
    shfree(file->by_name);
    arrfree(file->by_address);
}

void elf_file_replace_symbols(struct elf_file *file, const Elf64_Sym *symbols, size_t count,
                              const char *names, size_t names_bytes)
{
    forget_symbols(file);
    keep_symbols(file, symbols, count, names, names_bytes);
    index_symbols(file);
}

static bool open_segments(struct elf_file *out, int descriptor, struct error *err)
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
        out->is_static = !out->is_dynamic &&
                         (header->e_type == ET_EXEC || dynamic_entry(out, DT_FLAGS_1) & DF_1_PIE);
    else
        elf_file_close(out);
    return ok;
}

bool elf_file_open(struct elf_file *out, int descriptor, struct error *err)
{
    if (!open_segments(out, descriptor, err))
        return false;
    if (out->is_static)
        read_symbol_table(out);
    if (!out->symbols)
        read_exported_symbols(out);
    index_symbols(out);
    return true;
}

bool elf_file_is_static(int descriptor)
{
    struct elf_file file;
    bool is_static = open_segments(&file, descriptor, &(struct error){0}) && file.is_static;
    elf_file_close(&file);
    return is_static;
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
    forget_symbols(file);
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

bool elf_file_find_thread_local(struct elf_file *file, const char *name, uint64_t *offset)
{
    ptrdiff_t at = shgeti(file->by_name, name);
    const Elf64_Sym *symbol = at < 0 ? NULL : &file->symbols[file->by_name[at].value];
    *offset = symbol ? symbol->st_value : 0;
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_TLS;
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

static const Elf64_Rela *relocations(const struct elf_file *file, size_t *count)
{
    uint64_t size = dynamic_entry(file, DT_RELASZ);
    const Elf64_Rela *first = elf_file_bytes_at(file, dynamic_entry(file, DT_RELA), size);
    *count = first && (uintptr_t)first % _Alignof(Elf64_Rela) == 0 ? size / sizeof *first : 0;
    return *count ? first : NULL;
}

static void apply_relocations(const struct elf_file *file, uint8_t *bytes, const struct span *data,
                              uint64_t bias)
{
    size_t left;
    for (const Elf64_Rela *entry = relocations(file, &left); left > 0; left--, entry++) {
        uint64_t offset = entry->r_offset - data->address;
        if (ELF64_R_TYPE(entry->r_info) == ARCH_RELATIVE_RELOCATION && offset < data->size &&
            data->size - offset >= sizeof entry->r_addend)
            memcpy(bytes + offset, &(uint64_t){bias + (uint64_t)entry->r_addend}, sizeof bias);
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
    size_t left;
    for (const Elf64_Rela *entry = relocations(file, &left); left > 0; left--, entry++) {
        const uint8_t *stored = span_at(&data, entry->r_offset, sizeof entry->r_addend);
        if (stored && ELF64_R_TYPE(entry->r_info) == ARCH_RELATIVE_RELOCATION)
            return memcmp(stored, &entry->r_addend, sizeof entry->r_addend) == 0;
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
    apply_relocations(file, bytes, &data, 0);
    return data;
}

struct span elf_file_load(const struct elf_file *file, uint64_t bias)
{
    size_t count, size = 0;
    uint8_t *bytes = memory_zeroed(file->loaded_end, 1);
    for (const Elf64_Phdr *segment = segments(file, &count); count > 0; count--, segment++) {
        if (segment->p_type == PT_LOAD) {
            memcpy(bytes + segment->p_vaddr, segment_bytes(file, segment), segment->p_filesz);
            size = MAX(size, segment->p_vaddr + segment->p_filesz);
        }
    }
    struct span image = {bytes, 0, size, NULL};
    apply_relocations(file, bytes, &image, bias);
    return image;
}
