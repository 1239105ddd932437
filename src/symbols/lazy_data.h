/* A file's initialised data, read only as far as it is looked at: a sampled recording names few of
 * a program's frames. It is not mapped, since a file that is cut short would then kill the reader.
 */
#pragma once

#include "symbols/elf_file.h"

#include <sys/stat.h>

struct lazy_data {
    struct span_source source;
    struct span span;
    int descriptor;
    uint64_t file_offset;
    struct stat identity;
    bool *is_piece_read;
    bool has_changed; /* the file was rewritten, so that pieces not read by then are zeros */
};

/* As elf_file_load_data; NULL if the file does not hold its pointers in place. Keeps a copy of the
 * descriptor. */
struct lazy_data *lazy_data_open(const struct elf_file *file, int descriptor);
void lazy_data_close(struct lazy_data *data);
