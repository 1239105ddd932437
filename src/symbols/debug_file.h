/* What an ELF file can say of any address in it: its function, by the full symbol table if it was
 * not stripped, and its source line. Both are read at first use. Addresses are as linked. */
#pragma once

#include "symbols/address_order.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

struct debug_file {
    int descriptor;
    Elf *elf; /* NULL if there is none; the file then knows nothing */
    bool has_read_symbols, has_read_lines;
    const Elf64_Sym *symbols;
    size_t names_section;
    struct addressed *by_address; /* stb_ds array */
    Dwarf *dwarf;
};

/* Takes over the descriptor, which may be -1. It is read, never mapped, so it may be rewritten. */
void debug_file_open(struct debug_file *out, int descriptor);
void debug_file_close(struct debug_file *file);

/* NULL if no symbol covers the address. */
const char *debug_file_function_at(struct debug_file *file, uint64_t address);

struct source_line {
    const char *file; /* as given to the compiler */
    uint32_t line;
};

/* Zeros if it is unknown, or the code was inlined from another file than its function's. */
struct source_line debug_file_line_at(struct debug_file *file, uint64_t address);
