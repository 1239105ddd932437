/* The functions of a file, as its unwind tables list them. Those outlast strip. */
#pragma once

#include "symbols/elf_file.h"

struct unwound_function {
    uint32_t address, size;
    uint32_t entry; /* the address of its entry in .eh_frame */
};

/* An stb_ds array, by rising address. Empty if the file has no section headers. */
struct unwound_function *functions_list(const struct elf_file *file);
