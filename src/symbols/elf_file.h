/* An executable or shared object, as its exported symbols show it; a static one, as its symbol
 * table does. Addresses are as linked. */
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "symbols/address_order.h"

#include <libelf.h>

/* So that every address in it fits 32 bits with room to jump. */
enum { ELF_MAX_LOADED_BYTES = 1 << 30 };

struct elf_symbol {
    uint64_t address, size;
};

/* All but `elf` and `code` are copies, which last even if the file is then rewritten. */
struct elf_file {
    Elf *elf;
    struct span code;
    uint64_t code_offset; /* in the file */
    uint64_t loaded_start, loaded_end;
    bool is_dynamic; /* it names a dynamic linker, which would load the agent */
    bool is_static;  /* an executable that names none */

    Elf64_Sym *symbols;
    size_t symbol_count;
    char *names;
    size_t names_bytes;
    struct {
        const char *key;
        size_t value;
    } * by_name;                  /* all but OCaml units' symbols */
    struct addressed *by_address; /* of functions; made at first use */

    /* See stripped.h. Zeros if the file has its own symbols. */
    struct recovery {
        const struct runtime_layout *layout;
        const char *missing; /* what could not be found, if there is no layout */
    } recovery;
};

/* The descriptor can be closed afterwards. */
bool elf_file_open(struct elf_file *out, int descriptor, struct error *err);

/* As `is_static`, without reading the symbols. */
bool elf_file_is_static(int descriptor);

/* Unmaps the file, and keeps the copies. */
void elf_file_detach(struct elf_file *file);

void elf_file_close(struct elf_file *file);

/* Copies them. */
void elf_file_replace_symbols(struct elf_file *file, const Elf64_Sym *symbols, size_t count,
                              const char *names, size_t names_bytes);

const char *elf_file_symbol_name(const struct elf_file *file, const Elf64_Sym *symbol);

/* Zeros if it is not defined here. Does not find the symbols of OCaml units. */
struct elf_symbol elf_file_find(struct elf_file *file, const char *name);

/* Gives its offset in the file's block of such variables. */
bool elf_file_find_thread_local(struct elf_file *file, const char *name, uint64_t *offset);

/* The exported function that holds `address`, and its name; or NULL. */
const Elf64_Sym *elf_file_function_around(struct elf_file *file, uint64_t address);
const char *elf_file_function_at(struct elf_file *file, uint64_t address);

/* These two are NULL if the file has none such. */
const void *elf_file_bytes_at(const struct elf_file *file, uint64_t address, uint64_t size);
const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);

/* Of the initialised data; NULL if there is none. */
const Elf64_Phdr *elf_file_data_segment(const struct elf_file *file);

/* For a file that has such data: whether its pointers can be read without applying relocations. */
bool elf_file_holds_pointers_in_place(const struct elf_file *file);

/* A copy of the initialised data, as it would be if loaded where it was linked. A 0 follows it. The
 * caller frees its bytes. */
struct span elf_file_load_data(const struct elf_file *file);

/* The same for all that the file gives of a library that needs no other, from address 0 on, as if
 * loaded at `bias`. */
struct span elf_file_load(const struct elf_file *file, uint64_t bias);
